//! The colours of plots.

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Ink {
    pub rgb: [u8; 3],
    pub opacity: f64,
}

impl Ink {
    pub const MAIN: Self = Self::solid([0x25, 0x63, 0xa8]);
    pub const DARK: Self = Self::solid([0x1d, 0x24, 0x30]);
    pub const GREY: Self = Self::solid([0x5b, 0x65, 0x73]);
    pub const ALARM: Self = Self::solid([0xc6, 0x2f, 0x2f]);
    pub const PAPER: Self = Self::solid([0xff, 0xff, 0xff]);
    /// Apart for colour-blind readers too, and none is the colour of alarm.
    pub const SERIES: [Self; 8] = [
        Self::MAIN,
        Self::solid([0xe6, 0x9f, 0x00]),
        Self::solid([0x00, 0x9e, 0x73]),
        Self::solid([0xcc, 0x79, 0xa7]),
        Self::solid([0x56, 0xb4, 0xe9]),
        Self::solid([0x7a, 0x5c, 0x2e]),
        Self::solid([0x5e, 0x3c, 0x99]),
        Self::solid([0x77, 0x77, 0x77]),
    ];

    const fn solid(rgb: [u8; 3]) -> Self {
        Self { rgb, opacity: 1.0 }
    }

    pub fn faded(self, opacity: f64) -> Self {
        Self { opacity, ..self }
    }
}
