//! The reasons why a model's rows cannot be divided, in words.

pub(super) enum Fault {
    Statistic,
    Count,
    Position,
    OtherRows,
    Together,
    Pin,
    Latent,
    Indexes,
    Axis,
    Gibbs,
    Capped,
    /// With the summed variable's name.
    SharedState(String),
    Derived,
}

pub(super) struct Obstacle {
    subject: String,
    fault: Fault,
}

impl Fault {
    pub fn of(self, subject: String) -> Obstacle {
        Obstacle { subject, fault: self }
    }
}

impl Obstacle {
    pub fn sentence(&self, dim: &str) -> String {
        const OTHER: &str = "Shard along a dimension whose rows are independent, such as whole series or groups";
        let predicate = match &self.fault {
            Fault::Statistic => format!(
                "uses a sum, mean or extreme over `{dim}`, which each rank would take of its own rows alone. If it is of \
                 data, give it a `#[pinned] let` of its own, which is computed over all ranks"
            ),
            Fault::Count => format!(
                "uses `{dim}` as a number, which each rank would take for its own count. Write `#[pinned] let count = \
                 {dim};`, which counts the rows of all ranks"
            ),
            Fault::Position => format!(
                "uses the position of a row along `{dim}`, which each rank counts from 0. Give the positions as a column"
            ),
            Fault::OtherRows => format!(
                "goes from one row of `{dim}` to another, or picks out some, as a lag, a recurrence or a running total \
                 does, and those may be on another rank. Give a lag of data as a column. {OTHER}"
            ),
            Fault::Together => format!("takes the rows of `{dim}` together. {OTHER}"),
            Fault::Pin => format!(
                "is not made of sums, means, counts and extremes over `{dim}`, so it cannot be computed rank by rank. \
                 Compute it beforehand, and give it as data"
            ),
            Fault::Latent => format!(
                "is a latent along `{dim}`, and one rank holds all the coordinates. Integrate it out, as `StudentT` or \
                 `NegativeBinomial` does"
            ),
            Fault::Indexes => format!("holds indices of `{dim}`, whose rows may be on another rank. {OTHER}"),
            Fault::Axis => {
                format!("has a size that depends on `{dim}`, other than by one axis of that length. {OTHER}")
            }
            Fault::Gibbs => "is `#[gibbs]`, which needs all the rows in one process".to_owned(),
            Fault::Capped => {
                format!("has a `#[sum_to]` along `{dim}`, and nothing would warn if another rank's rows reached it")
            }
            Fault::SharedState(name) => format!(
                "reads `{name}`, which is summed out and which the rows of `{dim}` share, so its sum needs all of them"
            ),
            Fault::Derived => format!(
                "reads what an `extern fn` makes from whole arrays along `{dim}`. Compute that beforehand, and give it as \
                 data"
            ),
        };
        format!("{} {predicate}", self.subject)
    }
}
