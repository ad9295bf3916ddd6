//! The parts into which the menu groups the built-in lessons and problems.

use super::content::Lesson;

/// The number of each part's first lesson, and its title.
const LESSON_PARTS: [(usize, &str); 9] = [
    (1, "Threads and warps"),
    (3, "Branches"),
    (8, "Barriers"),
    (12, "Across blocks and lanes"),
    (15, "Memory"),
    (19, "Real programs"),
    (23, "Speed and accuracy"),
    (26, "Larger algorithms"),
    (28, "Keeping the GPU busy"),
];

const PROBLEM_PARTS: [(usize, &str); 3] = [
    (1, "Problems: a thread for each result"),
    (12, "Problems: many inputs, one result"),
    (19, "Problems: whole algorithms"),
];

impl Lesson {
    /// The title of the part that it is in. `None` for a lesson of someone else's.
    pub fn part(&self) -> Option<&'static str> {
        if self.folder.is_some() {
            return None;
        }
        let parts = if self.is_problem {
            &PROBLEM_PARTS[..]
        } else {
            &LESSON_PARTS[..]
        };
        let (_, title) = parts.iter().rfind(|(first, _)| *first <= self.number)?;
        Some(title)
    }
}
