//! A quick hash that is the same in every run, for telling whether two states are alike.

/// Hashes two numbers into one, by folding the halves of their product together.
pub fn mix(a: u64, b: u64) -> u64 {
    // These arbitrary constants keep a zero in either input from wiping out the other.
    let a = a ^ 0x9E37_79B9_7F4A_7C15;
    let b = b ^ 0xD1B5_4A32_D192_ED03;
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> u64::BITS) as u64
}
