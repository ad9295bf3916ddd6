//! Sums of products of a launch's unknowns, such as `blockIdx.y * blockDim.y * width + threadIdx.x`.

use std::collections::{BTreeMap, BTreeSet};

/// A product of sums is given up past this many terms, or with a term of this many factors.
const MAX_TERMS: usize = 64;
const MAX_FACTORS: usize = 8;

/// An unknown. The first four hold an axis, and the others an index into the tables of the facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symbol {
    Thread(usize),
    Block(usize),
    BlockSize(usize),
    GridSize(usize),
    /// An integer that the launch passes.
    Input(usize),
    /// How many laps a loop has finished.
    Lap(usize),
    Derived(usize),
}

/// The coefficient of each product, whose symbols are sorted. None is 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Polynomial(BTreeMap<Vec<Symbol>, i64>);

impl Polynomial {
    pub fn constant(value: i64) -> Polynomial {
        Polynomial::from_iter([(Vec::new(), value)])
    }

    pub fn symbol(symbol: Symbol) -> Polynomial {
        Polynomial::from_iter([(vec![symbol], 1)])
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[Symbol], i64)> {
        let terms = self.0.iter();
        terms.map(|(product, &coefficient)| (&product[..], coefficient))
    }

    pub fn symbols(&self) -> BTreeSet<Symbol> {
        self.0.keys().flatten().copied().collect()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn constant_term(&self) -> i64 {
        self.0.get(&Vec::new()).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i64> {
        let has_no_symbols = self.0.keys().all(Vec::is_empty);
        has_no_symbols.then(|| self.constant_term())
    }

    pub fn plus(&self, other: &Polynomial) -> Polynomial {
        let terms = self.0.iter().chain(&other.0);
        terms
            .map(|(product, &coefficient)| (product.clone(), coefficient))
            .collect()
    }

    pub fn minus(&self, other: &Polynomial) -> Polynomial {
        self.plus(&other.scaled(-1))
    }

    pub fn scaled(&self, factor: i64) -> Polynomial {
        let terms = self.0.iter();
        terms
            .map(|(product, coefficient)| (product.clone(), coefficient.saturating_mul(factor)))
            .collect()
    }

    /// `None` if it would be too large to be of use.
    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        if self.0.len() * other.0.len() > MAX_TERMS {
            return None;
        }
        let mut terms = Vec::new();
        for (left, a) in self.terms() {
            for (right, b) in other.terms() {
                let mut product = [left, right].concat();
                if product.len() > MAX_FACTORS {
                    return None;
                }
                product.sort_unstable();
                terms.push((product, a.saturating_mul(b)));
            }
        }
        Some(terms.into_iter().collect())
    }

    /// `None` unless `divisor` divides every coefficient.
    pub fn divided_exactly(&self, divisor: i64) -> Option<Polynomial> {
        let divide = |(product, coefficient): (&[Symbol], i64)| {
            (coefficient.checked_rem(divisor)? == 0)
                .then(|| (product.to_vec(), coefficient / divisor))
        };
        self.terms().map(divide).collect()
    }

    /// The terms whose product and coefficient pass `test`.
    pub fn filter(&self, test: impl Fn(&[Symbol], i64) -> bool) -> Polynomial {
        let kept = self
            .terms()
            .filter(|&(product, coefficient)| test(product, coefficient));
        kept.map(|(product, coefficient)| (product.to_vec(), coefficient))
            .collect()
    }

    /// What `symbol` is multiplied by.
    pub fn coefficient(&self, symbol: Symbol) -> Polynomial {
        let mut terms = Vec::new();
        for (product, coefficient) in self.terms() {
            if let Some(at) = product.iter().position(|&factor| factor == symbol) {
                let mut rest = product.to_vec();
                rest.remove(at);
                terms.push((rest, coefficient));
            }
        }
        terms.into_iter().collect()
    }

    /// The constant by which `other` must be multiplied to give this, if there is one.
    pub fn ratio_to(&self, other: &Polynomial) -> Option<i64> {
        let (_, own) = self.terms().next()?;
        let (_, theirs) = other.terms().next()?;
        let ratio = own.checked_div(theirs)?;
        (other.scaled(ratio) == *self).then_some(ratio)
    }
}

impl FromIterator<(Vec<Symbol>, i64)> for Polynomial {
    fn from_iter<T: IntoIterator<Item = (Vec<Symbol>, i64)>>(terms: T) -> Polynomial {
        let mut sum: BTreeMap<Vec<Symbol>, i64> = BTreeMap::new();
        for (product, coefficient) in terms {
            let total = sum.entry(product).or_default();
            *total = total.saturating_add(coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Polynomial(sum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_times_a_width_keeps_the_width_as_its_coefficient() {
        let [row, width] = [Symbol::Thread(1), Symbol::Input(0)].map(Polynomial::symbol);
        let next_row = row.plus(&Polynomial::constant(1));
        let index = next_row.times(&width).unwrap().scaled(4);
        assert_eq!(
            index.coefficient(Symbol::Thread(1)).ratio_to(&width),
            Some(4)
        );
        assert_eq!(index.divided_exactly(3), None);
        assert_eq!(next_row.minus(&row).as_constant(), Some(1));
    }
}
