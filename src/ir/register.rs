//! Registers, each of which holds one value for every lane of a warp.

use crate::lang::scalar::Scalar;

/// How many bits a register holds for each lane. The registers of each width are numbered apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Width {
    /// 32 bits.
    Narrow,
    /// 64 bits.
    Wide,
}

impl Width {
    pub fn of(scalar: Scalar) -> Width {
        if scalar.size() == 8 {
            Width::Wide
        } else {
            Width::Narrow
        }
    }
}

/// A register: its index, with its width and whether it is fixed packed into the top bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);

impl Reg {
    const WIDE: u32 = 1 << 31;
    const FIXED: u32 = 1 << 30;

    pub(super) fn new(width: Width, index: u32) -> Reg {
        match width {
            Width::Narrow => Reg(index),
            Width::Wide => Reg(index | Self::WIDE),
        }
    }

    pub(super) fn into_fixed(self) -> Reg {
        Reg(self.0 | Self::FIXED)
    }

    /// Its number among the registers of its width, fixed or not.
    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 & !(Self::WIDE | Self::FIXED)) as usize
    }

    #[inline(always)]
    pub fn is_wide(self) -> bool {
        self.0 & Self::WIDE != 0
    }

    pub fn width(self) -> Width {
        if self.is_wide() {
            Width::Wide
        } else {
            Width::Narrow
        }
    }

    /// Whether it is set before the kernel starts, the same in every lane, and never written.
    #[inline(always)]
    pub fn is_fixed(self) -> bool {
        self.0 & Self::FIXED != 0
    }
}

/// `%r3` or `%rd3`, as PTX names a narrow or a wide register.
impl std::fmt::Display for Reg {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.width() {
            Width::Narrow => write!(f, "%r{}", self.index()),
            Width::Wide => write!(f, "%rd{}", self.index()),
        }
    }
}
