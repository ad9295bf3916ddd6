//! A warp's registers.

use wide::{CmpEq, i8x16, i16x8, i16x16, i32x8};

use crate::ir::{Kernel, Reg};
use crate::trace::Mask;

/// Instructions work on this many lanes at once. A wider warp has a second bank.
pub const BANK_LANES: usize = 32;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Row<T>(pub [T; BANK_LANES]);

#[derive(Clone)]
pub struct Bank {
    narrow: Vec<Row<u32>>,
    wide: Vec<Row<u64>>,
}

/// What a register holds for one lane: `u32` or `u64`.
pub trait Word: Copy + Default + Into<u64> + 'static {
    /// `choice` is all ones or all zeros.
    fn blend(choice: u32, yes: Self, no: Self) -> Self;
    fn cut(bits: u64) -> Self;
    fn row(bank: &Bank, reg: Reg) -> &[Self; BANK_LANES];
    fn row_mut(bank: &mut Bank, reg: Reg) -> &mut [Self; BANK_LANES];
}

macro_rules! word {
    ($type:ty, $rows:ident) => {
        impl Word for $type {
            #[inline(always)]
            fn blend(choice: u32, yes: Self, no: Self) -> Self {
                no ^ (yes ^ no) & choice as i32 as $type
            }

            #[inline(always)]
            fn cut(bits: u64) -> Self {
                bits as $type
            }

            #[inline(always)]
            fn row(bank: &Bank, reg: Reg) -> &[Self; BANK_LANES] {
                &bank.$rows[reg.index()].0
            }

            #[inline(always)]
            fn row_mut(bank: &mut Bank, reg: Reg) -> &mut [Self; BANK_LANES] {
                &mut bank.$rows[reg.index()].0
            }
        }
    };
}
word!(u32, narrow);
word!(u64, wide);

/// Builds a row in a loop that the compiler vectorises.
#[inline(always)]
pub fn each_lane<T: Copy + Default>(value: impl Fn(usize) -> T) -> [T; BANK_LANES] {
    let mut row = [T::default(); BANK_LANES];
    for (lane, slot) in row.iter_mut().enumerate() {
        *slot = value(lane);
    }
    row
}

/// All ones if the lane is in the mask, and otherwise 0.
#[inline(always)]
pub fn spread(mask: u32, lane: usize) -> u32 {
    u32::from(mask & 1 << lane != 0).wrapping_neg()
}

impl Bank {
    /// The lanes in which a narrow register is not 0.
    #[inline(always)]
    pub fn truths(&self, reg: Reg) -> u32 {
        // Packing with saturation keeps what is not 0 so.
        let words =
            |eight: &[u32; 8]| i16x8::from_i32x8_saturate(i32x8::new(eight.map(u32::cast_signed)));
        let zeros = |low: &[u32; 8], high: &[u32; 8]| {
            let words = i16x16::new(
                *[words(low).to_array(), words(high).to_array()]
                    .as_flattened()
                    .first_chunk()
                    .unwrap_or(&[0; 16]),
            );
            i8x16::from_i16x16_saturate(words)
                .cmp_eq(i8x16::ZERO)
                .move_mask() as u32
        };
        let eights = u32::row(self, reg).as_chunks().0;
        !(zeros(&eights[0], &eights[1]) | zeros(&eights[2], &eights[3]) << 16)
    }

    #[inline(always)]
    pub fn write<T: Word>(&mut self, reg: Reg, mask: u32, values: [T; BANK_LANES]) {
        let row = T::row_mut(self, reg);
        *row = if mask == u32::MAX {
            values
        } else {
            each_lane(|lane| T::blend(spread(mask, lane), values[lane], row[lane]))
        };
    }

    #[inline(always)]
    pub fn get(&self, reg: Reg, lane: usize) -> u64 {
        if reg.is_wide() {
            u64::row(self, reg)[lane]
        } else {
            u32::row(self, reg)[lane].into()
        }
    }

    #[inline(always)]
    pub fn set(&mut self, reg: Reg, lane: usize, bits: u64) {
        if reg.is_wide() {
            u64::row_mut(self, reg)[lane] = bits
        } else {
            u32::row_mut(self, reg)[lane] = bits as u32
        }
    }
}

#[derive(Clone)]
pub struct Registers(pub Vec<Bank>);

impl Registers {
    pub fn new(kernel: &Kernel, warp_size: usize) -> Registers {
        let [narrow, wide] = kernel.registers.map(|count| count as usize);
        let bank = Bank {
            narrow: vec![Row([0; BANK_LANES]); narrow],
            wide: vec![Row([0; BANK_LANES]); wide],
        };
        Registers(vec![bank; warp_size.div_ceil(BANK_LANES)])
    }

    #[inline(always)]
    pub fn get(&self, reg: Reg, lane: usize) -> u64 {
        self.0[lane / BANK_LANES].get(reg, lane % BANK_LANES)
    }

    #[inline(always)]
    pub fn set(&mut self, reg: Reg, lane: usize, bits: u64) {
        self.0[lane / BANK_LANES].set(reg, lane % BANK_LANES, bits);
    }

    /// Each bank that has active lanes, with those lanes and the number of its first lane. Without `MANY` there is one.
    #[inline(always)]
    pub fn active<const MANY: bool>(
        &mut self,
        mask: Mask,
    ) -> impl Iterator<Item = (&mut Bank, u32, usize)> {
        let banks = if MANY {
            &mut self.0[..]
        } else {
            &mut self.0[..1]
        };
        let banks = banks.iter_mut().enumerate().map(move |(index, bank)| {
            (
                bank,
                (mask >> (index * BANK_LANES)) as u32,
                index * BANK_LANES,
            )
        });
        banks.filter(|(_, mask, _)| !MANY || *mask != 0)
    }

    #[inline(always)]
    pub fn fill(&mut self, reg: Reg, mask: Mask, bits: u64) {
        for (bank, mask, _) in self.active::<true>(mask) {
            if reg.is_wide() {
                bank.write(reg, mask, [bits; BANK_LANES])
            } else {
                bank.write(reg, mask, [bits as u32; BANK_LANES])
            }
        }
    }

    #[inline(always)]
    pub fn truths(&self, reg: Reg) -> Mask {
        Mask::from(self.0[0].truths(reg))
            | self
                .0
                .get(1)
                .map_or(0, |bank| Mask::from(bank.truths(reg)) << BANK_LANES)
    }
}
