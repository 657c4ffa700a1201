//! What was done to a model's data before it was bound, which a fit records and a prediction must repeat.

#[derive(Clone, Debug, Default)]
pub(crate) struct Preparation {
    /// The header arguments that hold dummies, by position.
    pub designs: Vec<(usize, Design)>,
    /// The header arguments that count days, by position, with the date that they count from.
    pub origins: Vec<(usize, String)>,
    pub dropped_rows: usize,
    /// What the user should know, though nothing need be wrong. Binding prints these.
    pub notes: Vec<String>,
}

/// The columns of a matrix, of which some or all are dummies.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Design {
    pub columns: Vec<String>,
    pub factors: Vec<Factor>,
}

/// A column of labels that has a dummy for each level but the first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Factor {
    pub name: String,
    pub levels: Vec<String>,
}

impl Factor {
    /// The name of a level's dummy, as pandas has it.
    pub fn column(&self, level: &str) -> String {
        format!("{}_{level}", self.name)
    }

    pub fn columns(&self) -> impl Iterator<Item = String> {
        self.levels.iter().skip(1).map(|level| self.column(level))
    }
}
