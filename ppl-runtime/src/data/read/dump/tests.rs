//! R's dumps give the values that R would have.

use crate::data::named::Data;
use crate::data::read::tests::{assert_refused, parse, texts};

#[track_caller]
fn assert_array(data: &Data, name: &str, shape: &[usize], values: &str) {
    assert_eq!(data.shape(name).unwrap(), shape, "{name}");
    assert_eq!(format!("{:?}", data.to_f64(name).unwrap()).replace(".0", ""), values, "{name}");
}

#[test]
fn assignments_take_every_form() {
    let data = parse(
        "# Eight schools\r\nN <- 8\r\ny <-\r\nc(28, +8, -3, # more\r\n7.5)\r\n\"k\" <- 1:5\r\n`odd name` = 5L; down <- 2:-1;\r\n\
         none <- integer(0)\nzeros = double(2)\nodd <- c(NA, Inf, -Inf, NaN, NA_real_, 1e+05, .5, 0x1.8p+1, 0xffL)\n\
         flags <- c(TRUE, F)\nN <- 9\nnamed <- c(a = 1, `b c` = 2, \"d\" = 3)\nboth <- c(1:2, 7)",
    );
    assert_array(&data, "N", &[], "[9]");
    assert_array(&data, "y", &[4], "[28, 8, -3, 7.5]");
    assert_array(&data, "k", &[5], "[1, 2, 3, 4, 5]");
    assert_array(&data, "odd_name", &[], "[5]");
    assert_array(&data, "down", &[4], "[2, 1, 0, -1]");
    assert_array(&data, "none", &[0], "[]");
    assert_array(&data, "zeros", &[2], "[0, 0]");
    assert_array(&data, "odd", &[9], "[NaN, inf, -inf, NaN, NaN, 100000, 0.5, 3, 255]");
    assert_array(&data, "flags", &[2], "[1, 0]");
    assert_array(&data, "named", &[3], "[1, 2, 3]");
    assert_array(&data, "both", &[3], "[1, 2, 7]");
    assert_array(&parse("y = 3\n"), "y", &[], "[3]");
}

#[test]
fn arrays_are_stored_by_column() {
    for matrix in [
        "structure(c(1, 2, 3, 4, 5, 6), .Dim = c(2L, 3L))",
        "structure(.Data = 1:6, .Dim = 2:3)",
        r#"structure(1:6, dim = 2:3, dimnames = list(NULL, c("a", "b", "c")))"#,
        "matrix(1:6, 2)",
        "matrix(c(1, 3, 5, 2, 4, 6), ncol = 3, byrow = TRUE)",
        "array(1:6, dim = c(2, 3))",
        "list(c(1, 3, 5), c(2, 4, 6))",
    ] {
        assert_array(&parse(format!("m <- {matrix}")), "m", &[2, 3], "[1, 3, 5, 2, 4, 6]");
    }
    let data = parse("a <- structure(1:12, .Dim = c(2, 3, 2))\nb <- structure(integer(0), .Dim = c(0, 3))");
    assert_array(&data, "a", &[2, 3, 2], "[1, 7, 3, 9, 5, 11, 2, 8, 4, 10, 6, 12]");
    assert_array(&data, "b", &[0, 3], "[]");
}

#[test]
fn lists_and_data_frames_give_their_members() {
    let frame = r#"structure(list(g = structure(c(2L, 1L, NA), levels = c("lo", "hi"), class = "factor"),
        s = c("a\"b", 'L\u00e9on', "NA"), y = c(1.5, 2, 3)), class = c("data.table", "data.frame"),
        row.names = c(NA, -3L), .internal.selfref = <pointer: 0x55d1>)"#;
    let by_hand = r#"data.frame(g = factor(c("hi", "lo", NA)), s = c("a\"b", "Léon", "NA"), y = c(1.5, 2, 3))"#;
    for file in
        [frame.to_owned(), format!("d <-\n{frame}\nN <- 3"), format!("d <- list(t = {frame})"), by_hand.to_owned()]
    {
        let data = parse(file);
        assert_eq!(texts(&data, "g"), ["hi", "lo", ""]);
        assert_eq!(texts(&data, "s"), ["a\"b", "Léon", "NA"]);
        assert_array(&data, "y", &[3], "[1.5, 2, 3]");
    }
    let data = parse("a <- list(y = 1:2, N = 2)\nb <- structure(list(3:4), .Names = \"y\")");
    assert_eq!(data.names().collect::<Vec<_>>(), ["a$y", "N", "b$y"]);
    assert_array(&parse("c(4, 5)"), "column_1", &[2], "[4, 5]");
}

#[test]
fn what_is_not_data_is_named() {
    assert_refused("N <- 2\ny <- c(1, 2\nz <- 3", &["line 3", "`c(` on line 2"]);
    assert_refused("y <- c(1, 2,", &["line 1", "the end of the file"]);
    assert_refused("y <- 1 / 3", &["line 1", "arithmetic"]);
    assert_refused("y <- rnorm(10)", &["`y`", "`rnorm`"]);
    assert_refused("N <- 2\ny <- 1:N", &["`y`", "`N`"]);
    assert_refused("y <- structure(1:5, dim = 2:3)", &["5 elements", "[2, 3]"]);
    assert_refused("y <- structure(3L, levels = \"a\", class = \"factor\")", &["1 levels", "3"]);
    assert_refused("y <- list(1:2, 1:3)", &["item [1]", "[3]"]);
    assert_refused("list(N = 2, y = structure(.Data = c(1, 2, 3, 4), .Dim = c(2, 2)))", &["BUGS"]);
    assert_refused("y <- 1:2e9", &["limit"]);
    assert_refused(format!("y <- {}", "c(".repeat(100_000)), &["limit"]);
    assert_array(&parse("f <- rnorm(10)\ny <- 2"), "y", &[], "[2]");
}
