//! The colours of the picture.
//!
//! Every scale grows lighter from one end to the other, and the set for blocks is Okabe and Ito's, so none rests on
//! telling red from green. A cell has a colour of its own, so it reads the same on a dark or a light terminal.

pub type Rgb = [u8; 3];

pub const READ: Rgb = [90, 225, 255];
pub const WRITTEN: Rgb = [255, 150, 30];
pub const SOURCE: Rgb = [255, 120, 220];
pub const FAULT: Rgb = [235, 60, 50];
pub const NOT_FINITE: Rgb = [255, 215, 215];
pub const UNWRITTEN: Rgb = [128, 128, 128];
const WHITE: Rgb = [255, 255, 255];
const BLACK: Rgb = [0, 0, 0];

const CATEGORIES: [Rgb; 7] = [
    [0, 114, 178],
    [230, 159, 0],
    [0, 158, 115],
    [240, 228, 66],
    [204, 121, 167],
    [86, 180, 233],
    [213, 94, 0],
];

/// Each of these takes a share from 0 to 1.
pub fn value(share: f64) -> Rgb {
    colorous::VIRIDIS.eval_continuous(share).as_array()
}

pub fn touches(share: f64) -> Rgb {
    // Its ends are black and near white, which would be lost on the terminal's background.
    colorous::MAGMA
        .eval_continuous(0.2 + 0.75 * share)
        .as_array()
}

pub fn brightness(share: f64) -> Rgb {
    mix(BLACK, WHITE, share)
}

/// For a cell that is right, beside those that are not.
pub fn muted(share: f64) -> Rgb {
    mix([52, 58, 70], [104, 112, 128], share)
}

pub fn error(share: f64) -> Rgb {
    mix([250, 105, 60], [255, 215, 110], share)
}

pub fn category(number: u64) -> Rgb {
    CATEGORIES[(number % CATEGORIES.len() as u64) as usize]
}

pub fn mix(from: Rgb, to: Rgb, share: f64) -> Rgb {
    let between = |part: usize| f64::from(from[part]) * (1.0 - share) + f64::from(to[part]) * share;
    [0, 1, 2].map(|part| between(part).round() as u8)
}

/// From 0 for black to 1 for white, as the eye weighs the three parts.
pub fn lightness(colour: Rgb) -> f64 {
    let [red, green, blue] = colour.map(f64::from);
    (0.299 * red + 0.587 * green + 0.114 * blue) / 255.0
}

/// Black or white, whichever is easier to read on `background`.
pub fn ink_on(background: Rgb) -> Rgb {
    if lightness(background) > 0.52 {
        BLACK
    } else {
        WHITE
    }
}
