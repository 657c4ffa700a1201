ppl::model! {
    model Example() {
        s ~ HalfNormal(1.0);
        log_s = log(s);
    }
}

fn main() {}
