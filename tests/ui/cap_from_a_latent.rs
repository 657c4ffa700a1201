ppl::model! {
    model M() {
        most ~ Poisson(9.0);
        #[sum_to(most)]
        n ~ Poisson(3.0);
    }
}

fn main() {}
