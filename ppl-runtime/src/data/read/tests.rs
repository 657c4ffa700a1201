//! Messy files give the clean file's values, or an error that names the place and the option.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::options::DataReader;
use crate::data::named::Data;

pub(super) fn parse(content: impl AsRef<[u8]>) -> Data {
    Data::reader().parse(content).unwrap()
}

fn numbers(reader: DataReader, content: &str, name: &str) -> Vec<f64> {
    reader.parse(content).unwrap().to_f64(name).unwrap()
}

pub(super) fn texts(data: &Data, name: &str) -> Vec<String> {
    let entry = data.entry(data.position(name).unwrap()).unwrap();
    let text = |row| entry.text(row).unwrap().to_owned();
    (0..entry.len()).map(text).collect()
}

#[track_caller]
pub(super) fn assert_refused(content: impl AsRef<[u8]>, parts: &[&str]) {
    let result = Data::reader().parse(content).and_then(|d| d.to_f64("y"));
    let message = result.unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn messy_tables_read_as_the_clean_one() {
    let clean = "county,log_radon,floor\nAitkin,1.5,0\nLéon,-1234.25,1\n";
    let mut files: Vec<Vec<u8>> = [
        clean,
        "county;log_radon;floor\r\nAitkin;1,5;0\r\nLéon;-1.234,25;1",
        "county\tlog_radon\tfloor\rAitkin\t1,5\tFALSE\rLéon\t\u{2212}1 234,25\tTRUE\r",
        "county|log_radon|floor\nAitkin|1.5|no\nLéon|-1234.25|Yes\n",
        "\u{feff}sep=;\ncounty;log_radon;floor\nAitkin;1.5;0\nLéon;-1234.25;1\n",
        "Radon, by county\n\ncounty,log_radon,floor\nAitkin,1.5,0\n\n,,\nLéon,-1234.25,1\n\n\n",
        "Radon,,\nExported:,2024,\n,,\ncounty,log_radon,floor\nAitkin,1.5,0\nLéon,-1234.25,1\n",
        " County , Log Radon , FLOOR \n Aitkin , 1.5 , 0.0\n \"Léon\" , \"-1,234.25\" , 1.0\n",
        "\"\",\"county\",\"log.radon\",\"floor\"\n\"1\",\"Aitkin\",1.5,0\n\"2\",\"Léon\",-1234.25,1\n",
        "county,log_radon,floor,\nAitkin,15e-1,0,\nLéon,-1234.25,+1\n\nSource: a survey\n",
        "# a, b, c\ncounty,log_radon,floor\nAitkin,1.5,0\n# moved\nLéon,-1234.25,1\n\u{1a}",
        "county,log_radon,floor\nAitkin,1.5,0\nLe\u{301}on,-1234.25,1\n",
        "# county,log_radon,floor\nAitkin,1.5,0\nLéon,-1234.25,1\n",
        "county,log_radon,floor\nAitkin,1.5,0\ncounty,log_radon,floor\nLéon,-1234.25,1\n",
        "county  log_radon floor\nAitkin       1.5     0\n  Léon  -1234.25     1 \n",
        "county,note,log_radon,floor\nAitkin,\"a \"\"b\"\",\nc\",1.5,0\nLéon,5\" x,-1234.25,1\n",
        r#"{"county": ["Aitkin", "Léon"], "log_radon": [1.5, -1234.25], "floor": [false, true]}"#,
    ]
    .map(Vec::from)
    .into();
    files.push(b"county,log_radon,floor\nAitkin,1.5,0\nL\xe9on,\x961234.25,1\n".to_vec());
    for mark in ["", "\u{feff}"] {
        files.push(utf16(&format!("{mark}{clean}"), u16::to_le_bytes));
        files.push(utf16(&format!("{mark}{clean}"), u16::to_be_bytes));
    }
    for file in files {
        println!("{}", String::from_utf8_lossy(&file));
        let data = parse(file);
        assert_eq!(texts(&data, "county"), ["Aitkin", "Léon"]);
        assert_eq!(data.to_f64("log_radon").unwrap(), [1.5, -1234.25]);
        assert_eq!(data.to_f64("floor").unwrap(), [0.0, 1.0]);
    }
}

#[test]
fn a_single_column_may_have_a_title_and_decimal_commas() {
    for file in ["y\n1,5\n2\n3,25\n", "y\n1,5\n2,0\n3,25\n", "Heights, in metres\n\ny\n1.5\n2\n3.25\n"] {
        assert_eq!(parse(file).to_f64("y").unwrap(), [1.5, 2.0, 3.25], "{file}");
    }
}

#[test]
fn an_ambiguous_mark_is_an_error_that_an_option_settles() {
    let file = "x;y\n1;7\n\n2;1.234\n";
    assert_refused(file, &["line 4, column 2", "1.234 or 1234", ".decimal("]);
    assert_eq!(numbers(Data::reader().decimal('.'), file, "y"), [7.0, 1.234]);
    assert_eq!(numbers(Data::reader().decimal(','), file, "y"), [7.0, 1234.0]);
    assert_refused("x,y\n1,\"1,234\"\n", &["line 2, column 2", ".decimal("]);
    assert_refused("x;y\n1;1.5\n2;2.5\n3;3,5\n", &["line 4, column 2", "point"]);
    // Other cells can settle it too.
    assert_eq!(parse("x;y\n0,5;1.234\n").to_f64("y").unwrap(), [1234.0]);
    assert_eq!(parse("x;y\n0.5;1.234\n").to_f64("y").unwrap(), [1.234]);
    assert_eq!(parse("x,y\n1,1.234\n").to_f64("y").unwrap(), [1.234]);
}

#[test]
fn lines_that_may_not_be_data_are_errors_that_an_option_settles() {
    let units = "x,y\nkg,m\n1,2\n3,4\n";
    assert_refused(units, &["line 2, column 1", ".data_lines(3..)"]);
    assert_eq!(numbers(Data::reader().data_lines(3..), units, "y"), [2.0, 4.0]);
    assert_eq!(numbers(Data::reader().header_line(2), units, "m"), [2.0, 4.0]);

    let total = "g,y\na,1\nb,2\nTotal,3\n";
    assert_refused(total, &["line 4", ".data_lines(..4)"]);
    assert_eq!(numbers(Data::reader().data_lines(..4), total, "y"), [1.0, 2.0]);
    assert_eq!(numbers(Data::reader().data_lines(..=4), total, "y").len(), 3);

    let headless = "1,2\n3,4\n";
    assert_refused(headless, &["line 1", ".column_names("]);
    let named = Data::reader().column_names(["x", "y"]);
    assert_eq!(numbers(named, headless, "y"), [2.0, 4.0]);
}

#[test]
fn malformed_tables_name_the_line_and_column() {
    assert_refused("x,y\r\n1,2\r\n\r\n3\r\n4,5\r\n", &["line 4, column 2", "1 cell"]);
    assert_refused("g,y\na,1,5\nb,2,5\n", &["line 2, column 3", "3 cells"]);
    assert_refused("g,y\na,1\n\"b,2\nc,3\n", &["line 3, column 1", "not closed"]);
    assert_refused("g,y\na,1\n\"b,2\n\"c\",3\n", &["line 3, column 1", "not closed"]);
    assert_refused("g,y\n\"a\nb\",1\nc,no\nd,2\n", &["line 4, column 2", "\"no\""]);
    assert_refused("x,y\n1,2\n3,#DIV/0!\n", &["line 3, column 2", ".missing("]);
    assert_refused("x,y\n1,5%\n", &["line 2, column 2", "unit"]);
    assert_refused("x,y\n1,(4)\n", &["line 2, column 2", "minus sign"]);
    assert_refused("x,y\n1,４\n", &["line 2, column 2", "digits"]);
    assert_refused("y,x,y\n1,2,3\n", &["column 1", "column 3"]);
    assert_refused("x,yy\n1,2\n", &["no `y`", ".rename(\"yy\", \"y\")"]);
    assert_refused(b"X\n\0\0\0\x03", &["saveRDS"]);
    assert_refused("x,y\n", &["no rows"]);
    assert_refused(" \n", &["is empty"]);
}

#[test]
fn missing_values_have_many_spellings() {
    let file = "x,y\n1,\n2,NA\n3,n/a\n4,#N/A\n5,NULL\n6,.\n7,-\n8,nan\n9,None\n10,-999.0\n";
    let y = numbers(Data::reader(), file, "y");
    assert!(y[..9].iter().all(|value| value.is_nan()));
    assert_eq!(y[9], -999.0);
    for file in ["y\n1\n-999\n-999.0\n", r#"{"y": [1, -999, -999.0]}"#] {
        let y = numbers(Data::reader().missing([-999]), file, "y");
        assert!(y[0] == 1.0 && y[1].is_nan() && y[2].is_nan());
    }
    let y = numbers(Data::reader().keep_empty_rows(true), "y\n1\n\n3\n\n", "y");
    assert!(y.len() == 3 && y[1].is_nan());
    assert!(numbers(Data::reader(), "y\n1\n\"\"\n3\n", "y")[1].is_nan());
}

#[test]
fn json_is_read_as_stan_and_python_write_it() {
    let data = parse(
        r#"{"N": 2, "X": [[1, 2.5e-1, 3], [-4, 5E+0, 6]], "none": [], "meta": {"by": ["NaN"]},
            "y": [Infinity, "-Inf", -inf, NaN, "NaN", null, "NA", 1]}"#,
    );
    assert_eq!(data.shape("N").unwrap(), [0; 0]);
    assert_eq!(data.shape("X").unwrap(), [2, 3]);
    assert_eq!(data.to_f64("X").unwrap(), [1.0, 0.25, 3.0, -4.0, 5.0, 6.0]);
    assert_eq!(data.shape("none").unwrap(), [0]);
    let y = format!("{:?}", data.to_f64("y").unwrap());
    assert_eq!(y, "[inf, -inf, -inf, NaN, NaN, NaN, NaN, 1.0]");

    assert_refused(r#"{"y": [[1, 2], [3]]}"#, &["[1] has length 1", "length 2"]);
    assert_refused(r#"{"y": [1, [2]]}"#, &["[1] is an array"]);
    assert_refused(r#"{"y": [[], 2]}"#, &["[1] is a single value"]);
    assert_refused(r#"{"y": {"a": 1}}"#, &["is an object"]);
    assert_refused(r#"{"y": 1, "y": 2}"#, &["could be"]);
    assert_refused("{\"y\": [1,\n 2", &["line 2, column 2"]);
    assert_refused(r#"[{"y": 1}]"#, &["one object"]);
    assert_refused(format!("{{\"y\": {}", "[".repeat(100_000)), &["limit"]);
}

#[test]
fn files_are_named_in_errors() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("radon.csv");
    let error = Data::read(&path).unwrap_err();
    assert!(error.to_string().contains("radon.csv"));
    std::fs::write(&path, "x,y\n1,2\n3,four\n").unwrap();
    let error = Data::read(&path).unwrap().to_f64("y").unwrap_err();
    assert!(error.to_string().contains("radon.csv, line 3, column 2"));
}

#[test]
fn utf16_pairs_survive_buffer_boundaries() {
    let text = format!("\u{feff}g,y\n{}", "𝛼𝛽,1\n".repeat(20_000));
    let data = parse(utf16(&text, u16::to_le_bytes));
    assert_eq!(texts(&data, "g"), vec!["𝛼𝛽"; 20_000]);
}

#[test]
fn one_encoding_is_found_for_the_whole_file() {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
    let western = "Léon Århus Müller Æbeltoft São Île Ñuble Þórshöfn Škoda Œuvre Cœur Straße Tromsø Åland Väst \
                   Besançon Forlì Cefalù Göteborg µg/l 25°C €5 m² ½ ±1 “a” a–b ÅÄÖ Ø É àè Côte Ísafjörður Žižek £";
    let ascii = "a,1\n".repeat(10_000);
    let mut cases: Vec<_> = western.split(' ').chain([western]).map(|label| (WINDOWS_1252, label)).collect();
    cases.extend([
        (WINDOWS_1251, "Московская область и Республика Татарстан"),
        (SHIFT_JIS, "東京都と神奈川県のデータです"),
    ]);
    let misread = cases.into_iter().filter(|(encoding, label)| {
        let read = |before: &str| texts(&parse(encoding.encode(&format!("g,y\n{before}{label},1\n")).0), "g").pop();
        read("").as_deref() != Some(*label) || label.len() > 20 && read(&ascii).as_deref() != Some(*label)
    });
    assert_eq!(misread.map(|(_, label)| label).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn tables_from_r_and_between_spaces_read_as_the_clean_one() {
    for file in [
        r#""site" "x" "y" / "1" "a" 0.5 10 / "2" "b" 1.5 20 / "3" "a" 2.5 30"#,
        r#""site"~"x"~"y" / "1"~"a"~0.5~10 / "2"~"b"~1.5~20 / "3"~"a"~2.5~30"#,
        r#""site","x","y" / "4","a",0.5,10 / "9","b",1.5,20 / "2","a",2.5,30"#,
        r#""site" "x" "y" / "p, q" "a" 0,5 10 / "r, s" "b" 1,5 20 / "t, u" "a" 2,5 30"#,
        r#""";"site";"x";"y" / "1";"a";0,5;10 / "2";"b";1,5;20 / "3";"a";2,5;30"#,
        r#""site" "x" "y" "z" / "1" "a" 0.5 10 NA / "2" "b" 1.5 20 "5\" \"x\"" / "3" "a" 2.5 30 "\" ""#,
        r#""site" "x" "y" / "1" "a" 0.5 10 / "site" "x" "y" / "1" "b" 1.5 20 / "2" "a" 2.5 30"#,
        r#"Plots~~~ / Year~2024~~ / "site"~"x"~"y" / "1"~"a"~0.5~10 / "2"~"b"~1.5~20 / "3"~"a"~2.5~30"#,
        r#""site"~"x"~"y"~ / "1"~"a"~0.5~10~ / "2"~"b"~1.5~20~ / "3"~"a"~2.5~30~"#,
        "site x y / 1 a 0.5 10 / 2 b 1.5 20 / 3 a 2.5 30",
        "site,x,y / 1,a,0.5,10 / 2,b,1.5,20 / 3,a,2.5,30",
        "x y site / one 0.5 10 a / two 1.5 20 b / six 2.5 30 a",
        "site~x~y / one~a~0.5~10 / two~b~1.5~20 / six~a~2.5~30",
        "  site   x  y / 0    a 0.5 10 / 1    b 1.5 20 / 2    a 2.5 30",
        "site x y / a 0,5 10 / b 1,5 20 / a 2,5 30",
        "x y site / 0,5 10 a / 1,5 20 b / 2,5 30 a",
        "town site x y / Ely,MN a 0.5 10 / Ada,OK b 1.5 20 / Rye;NY a 2.5 30",
        "site~x y / a~0.5 10 / b~1.5 20 / a~2.5 30",
        "site x~y / a 0.5~10 / b 1.5~20 / a 2.5~30",
        "site x y / a~0.5~10 / b~1.5~20 / a~2.5~30",
        "site~x~y / a 0.5 10 / b 1.5 20 / a 2.5 30",
        "site~x~y / a~0.5 10 / b 1.5~20 / a~2.5~30",
        "site~x~y / a~~0.5~10 / b~1.5~~20 / a~2.5~30",
        "Yields of the plots / Second season / site x y / a 0.5 10 / b 1.5 20 / a 2.5 30",
        "Yields, by plot / Two, or more / One two three four / site x y / a 0.5 10 / b 1.5 20 / a 2.5 30",
        "Yields of plots / Season 2 / site x y / a 0.5 10 / b 1.5 20 / a 2.5 30 /  / Source: a survey of 2024",
        "Yields of plots / site x y / a 0.5 10 / b 1.5 20 / a 2.5 30",
        "Plot yields / site x y / a 0.5 10 / b 1.5 20 / a 2.5 30",
        r#"Plot yields for all / "site" "x" "y" / "1" "a" 0.5 10 / "2" "b" 1.5 20 / "3" "a" 2.5 30"#,
        "n = 3 / p = 2 / site,x,y / a,0.5,10 / b,1.5,20 / a,2.5,30",
        "My data / site, x, y / a, 0.5, 10 / b, 1.5, 20 / a, 2.5, 30",
    ] {
        println!("{file}");
        let data = lines(file);
        assert_eq!(texts(&data, "site"), ["a", "b", "a"]);
        assert_eq!(data.to_f64("x").unwrap(), [0.5, 1.5, 2.5]);
        assert_eq!(data.to_f64("y").unwrap(), [10.0, 20.0, 30.0]);
    }
    assert_eq!(texts(&lines("site y / Ely,MN 10 / Ada,OK 20 / Rye,NY 30"), "site"), ["Ely,MN", "Ada,OK", "Rye,NY"]);
    assert_eq!(lines("x y / 1,5 100 / 2,5 200 / 3,5 300").to_f64("x").unwrap(), [1.5, 2.5, 3.5]);
    assert_eq!(lines("x~y z / 1~10 5 / 2~20 6 / 3~30 7").to_f64("z").unwrap(), [5.0, 6.0, 7.0]);
    assert_eq!(lines(r#""x" / "1" 0.5 / "2" NA"#).to_f64("x").unwrap()[0], 0.5);
    assert_eq!(texts(&lines(r#""g" / "1" "a \"b\"" / "2" "c""#), "g"), [r#"a "b""#, "c"]);
    assert_eq!(texts(&lines(r#""g" "h" / "a b" "c" / "d" "e""#), "g"), ["a b", "d"]);
    assert_eq!(texts(&lines(r#""g" "h" / "u" "a" "c" / "v" "d" "e""#), "g"), ["a", "d"]);
    assert_eq!(numbers(Data::reader().column_names(["x", "y"]), "0,5 100\n1,5 200\n", "y"), [100.0, 200.0]);
    let renamed = Data::reader().header_line(1).column_names(["u", "v"]);
    assert_eq!(numbers(renamed, "\"x\" \"y\"\n\"1\" 4 5\n", "v"), [5.0]);
}

/// A file with ` / ` for each line end, and `~` for each tab.
fn lines(file: &str) -> Data {
    parse(file.replace(" / ", "\n").replace('~', "\t"))
}

#[test]
fn spaces_and_backslashes_inside_cells_stay_there() {
    for (file, name, cells) in [
        ("plot id~y / Plot 1~10 / Plot 2~20", "plot_id", ["Plot 1", "Plot 2"]),
        ("full name~y / Ann Lee~10 / Bo Ek~20", "full_name", ["Ann Lee", "Bo Ek"]),
        ("dose level~y / 0.5 mg~10 / 1.5 g~20", "dose_level", ["0.5 mg", "1.5 g"]),
        ("soil type~y / pH 6.5~10 / pH 7.5~20", "soil_type", ["pH 6.5", "pH 7.5"]),
        ("site~log y / New York~10 / San Jose~20", "site", ["New York", "San Jose"]),
        ("Sales report / plot id,y / Plot 1,10 / Plot 2,20", "plot_id", ["Plot 1", "Plot 2"]),
        ("date of birth / 1 Jan 2020 / not known", "date_of_birth", ["1 Jan 2020", "not known"]),
        (r#"dir,y / "C:\a\",1 / "D:\","2""#, "dir", [r"C:\a\", r"D:\"]),
        (r#""Title" / "site","2020" / "a",1 / "b",2"#, "site", ["a", "b"]),
        (r#""Title" / "g","h" / "a","c" / "b","d""#, "g", ["a", "b"]),
        ("c(t),g / 1,a / 2,b", "g", ["a", "b"]),
        ("t<-5,g / 1,a / 2,b", "g", ["a", "b"]),
    ] {
        assert_eq!(texts(&lines(file), name), cells, "{file}");
    }
    for file in ["body mass~y / 1 234~1 / 2 345~2", "body_mass / 1 234 / 2 345"] {
        assert_eq!(lines(file).to_f64("body_mass").unwrap(), [1234.0, 2345.0], "{file}");
    }
}

#[test]
fn an_extra_cell_is_a_row_name_only_on_evidence() {
    assert_refused("x,y\n1,5,10\n2,5,20\n", &["line 2", "3 cells"]);
    assert_refused("x\ty\n7\t5\t10\n4\t6\t20\n", &["line 2", "row names"]);
    assert_refused("x y\n7 5 10\n4 6 20\n", &["line 2", "row names"]);
    assert_refused("site y\nNew York 10\nSan Jose 20\n", &[".delimiter(' ')", "quotes"]);
    assert!(warnings(&lines("x,y, / 1,5,10 / 2,6,20"))[0].contains("column on its right"));
    assert!(warnings(&lines("id,y, / 1,5, / 2,6,late")).is_empty());
    assert_refused("x y z\n1 2 3\n4 5\n6 7 8\n", &["line 3", "2 cells"]);
    assert_refused("x\ty z\n1\t10 500\n2\t20 600\n", &[".delimiter(' ')"]);
    assert_refused("x y z\nkg m s\n1 2 3\n4 5 6\n", &["line 1 or line 2"]);
    assert_refused("x\ty z\n1\t10\t5\n2\t20\t6\n", &["line 1", "row names", ".delimiter(' ')"]);
}

fn warnings(data: &Data) -> Vec<String> {
    data.entry(0).unwrap().origin().unwrap().file.warnings.iter().map(str::to_owned).collect()
}

#[test]
fn a_row_of_totals_or_means_is_found_under_any_name() {
    for (file, place) in [
        ("site,y,n / x,10,4 / y,20,5 / z,40,6 / All,70,15", "line 5 (\"All\")"),
        ("site,y,n / x,10,4 / y,20,5 / z,40,6 / Jumla,70,15", "line 5"),
        ("site,y,n / x,10,4 / y,20,5 / Jumla,30,9", "line 4"),
        ("site,y,n / x,10,4 / y,20,5 / z,40,6 / ,70,15", "line 5"),
        ("site,y / x,10 / y,20 / z,30 / Jumla,60", "line 5"),
        ("site,y / x,10 / y,20 / Gesamt,30", "line 4"),
        ("year,y / 2020,13 / 2021,25 / 2022,8 / ,46", "line 5"),
        ("id,site,y / 1,x,10 / 2,y,NA / 3,z,41 / 4,w,7 / 5,Jumla,58", "line 6"),
        ("site,y,rate / x,113,0.5 / y,207,0.25 / z,41,0.1 / Jumla,361,0.31", "line 5"),
        ("site;y / x;1,33 / y;2,33 / z;4,33 / Jumla;8,00", "line 5"),
        ("y,n / 113,47 / 207,52 / 41,69 / 361,168", "line 5"),
        ("site,y,n / Kenya,70,15 / x,10,4 / y,20,5 / z,40,6", "line 2"),
        ("site,y,n / x,10,4 / y,20,5 / z,40,6 / Wastani,23.33,5", "means"),
        ("site,y,n / x,10,4 / y,20,5 / z,40,6 / Total,70,15 / Mean,23.3,5", "line 5"),
    ] {
        let data = lines(file);
        assert!(matches!(&warnings(&data)[..], [only] if only.contains(place)), "{file}: {:?}", warnings(&data));
    }
    let file = "site,y,n\nx,10,4\ny,20,5\nz,40,6\nAll,70,15\n";
    for reader in [Data::reader().data_lines(..5), Data::reader().data_lines(..=5)] {
        assert!(warnings(&reader.parse(file).unwrap()).is_empty());
    }
}

#[test]
fn sound_small_tables_are_not_taken_to_have_totals() {
    for file in [
        "y / 1 / 2 / 3",
        "y / 1 / 2 / 3 / 6",
        "x,y / 1,10 / 2,20 / 3,30",
        "site,x,y / Ely,1,10 / Ada,2,20 / Rye,3,30",
        "site,y / Ely,30 / Ada,20 / Rye,10",
        "site,y / Ely,10 / Ada,30 / Rye,20",
        "g,y / a,1 / b,2 / c,3 / d,6",
        "g,y / week 1,10 / week 2,20 / week 3,40 / week 4,70",
        "g,y / one,1 / two,1 / six,2 / ten,4 / end,8",
        "g,y / one,0 / two,1 / six,0 / ten,1",
        "g,y / one,-1 / two,1 / six,0",
        "g,y,n / one,5,2 / two,5,2 / six,5,2",
        "site,y,n / Ely,10,4 / Ada,20,5 / Rye,40,6 / Ayr,70,7",
    ] {
        assert_eq!(warnings(&lines(file)), [""; 0], "{file}");
    }
    // Counts of a few named groups are where chance matches are likeliest.
    use rand::{RngExt, SeedableRng};
    let (mut random, names) = (rand::rngs::SmallRng::seed_from_u64(1), ["Ely", "Ada", "Rye", "Ayr", "Ulm", "Pau"]);
    let alarms = (0..2000).filter(|_| {
        let rows = &names[..random.random_range(3..=6)];
        let rows =
            rows.iter().map(|name| format!("{name},{},{}\n", random.random_range(0..10), random.random_range(10..40)));
        !warnings(&parse(format!("g,y,n\n{}", rows.collect::<String>()))).is_empty()
    });
    assert!(alarms.count() <= 4);
}

/// Pieces that mean something to one reader or the other.
fn fragments() -> impl Strategy<Value = Vec<u8>> {
    const PIECES: &[&str] = &[
        ",",
        ",",
        ";",
        "\t",
        " ",
        "\n",
        "\n",
        "\r",
        "\"",
        "\"\"",
        "y",
        "é",
        "1",
        "0",
        ".",
        "-",
        "e",
        "NA",
        "# ",
        "#",
        "sep=",
        "Total",
        "{\"y\":",
        "[",
        "]",
        "}",
        "null",
        "NaN",
        "\\",
        "\u{feff}",
        "y <- ",
        "c(",
        ")",
        ":",
        "=",
        "list(",
        "structure(",
        "dim=",
        "matrix(",
        "factor(",
    ];
    let piece = prop_oneof![
        30 => prop::sample::select(PIECES).prop_map(Vec::from),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
    ];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

fn readers() -> impl Strategy<Value = DataReader> {
    use prop::option::weighted;
    let delimiter = weighted(0.2, prop::sample::select(&[',', ' ', 'y', 'é'][..]));
    let lines = [0; 3].map(|_| weighted(0.2, 0..5usize));
    let names = weighted(0.2, prop::collection::vec("[xy]?", 0..3));
    (delimiter, lines, names, any::<Option<bool>>()).prop_map(
        |(delimiter, [header_line, first_line, last_line], column_names, keep_empty_rows)| DataReader {
            delimiter,
            header_line,
            first_line,
            last_line,
            column_names,
            keep_empty_rows,
            ..DataReader::default()
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_give_whole_arrays_or_an_error(bytes in fragments(), reader in readers()) {
        let data = reader.parse(bytes).unwrap_or_default();
        for name in data.names() {
            if let Ok(values) = data.to_f64(name) {
                prop_assert_eq!(values.len(), data.shape(name).unwrap().iter().product::<usize>());
            }
        }
    }

    #[test]
    fn written_tables_are_read_exactly_or_refused_as_ambiguous(
        rows in prop::collection::vec(("[a-c ,;\"é]{0,4}x", -2_000_000..2_000_000, 0..5), 1..6),
        (delimiter, mark) in prop::sample::select(
            &[(",", "."), (";", ","), (";", "."), ("\t", "."), ("|", ".")][..]
        ),
        ending in prop::sample::select(&["\n", "\r\n", "\r", "\n\n"][..]),
        title in prop::sample::select(&["", "Survey\n", "Survey, 2024; final\n\n"][..]),
    ) {
        let value = |&(_, digits, places): &(String, i32, i32)| f64::from(digits) / 10f64.powi(places);
        let mut file = format!("{title}g{delimiter}y{ending}");
        for row in &rows {
            let (label, number) = (row.0.replace('"', "\"\""), value(row).to_string());
            file += &format!("\"{label}\"{delimiter}{}{ending}", number.replace('.', mark));
        }
        let data = parse(&file);
        prop_assert_eq!(texts(&data, "g"), rows.iter().map(|r| r.0.trim()).collect::<Vec<_>>());
        match data.to_f64("y") {
            Ok(y) => prop_assert_eq!(y, rows.iter().map(value).collect::<Vec<_>>()),
            Err(error) => prop_assert!(delimiter == ";" && error.to_string().contains("could be")),
        }
    }
}
