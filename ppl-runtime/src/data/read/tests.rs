//! Messy files give the clean file's values, or an error that names the place and the option.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::DataReader;
use crate::Data;

fn parse(content: impl AsRef<[u8]>) -> Data {
    Data::reader().parse(content).unwrap()
}

fn numbers(reader: DataReader, content: &str, name: &str) -> Vec<f64> {
    reader.parse(content).unwrap().to_f64(name).unwrap()
}

fn texts(data: &Data, name: &str) -> Vec<String> {
    let entry = data.entry(data.position(name).unwrap()).unwrap();
    let text = |row| entry.text(row).unwrap().to_owned();
    (0..entry.len()).map(text).collect()
}

#[track_caller]
fn assert_refused(content: impl AsRef<[u8]>, parts: &[&str]) {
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
    assert_refused("y,x,y\n1,2,3\n", &["column 1", "column 3"]);
    assert_refused("x,yy\n1,2\n", &["no `y`", ".rename(\"yy\", \"y\")"]);
    assert_refused(b"PK\x03\x04\0\0", &["save the sheet as CSV"]);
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

/// Pieces that mean something to one reader or the other.
fn fragments() -> impl Strategy<Value = Vec<u8>> {
    const PIECES: &[&str] = &[
        ",", ",", ";", "\t", " ", "\n", "\n", "\r", "\"", "\"\"", "y", "é", "1", "0", ".", "-", "e", "NA", "# ", "#",
        "sep=", "Total", "{\"y\":", "[", "]", "}", "null", "NaN", "\\", "\u{feff}",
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
