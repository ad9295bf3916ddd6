//! Finds what a key does. The tables in this folder drive dispatch, the footer and the help, which list the keys in
//! the order of [`bindings`].

mod course;
mod general;
mod lists;
mod picture;
mod run;

use crossterm::event::KeyCode::{self, Char, Down, Up};

use super::action::Action;
use super::binding::KeyContext::{self, Exercise, Kernel, Lesson, Menu, Program};
use super::binding::{KeyBinding, VIEWING};
use super::pane;
use super::view::VIEWS;

pub fn bindings(context: KeyContext) -> impl Iterator<Item = &'static KeyBinding> {
    lists::LISTS
        .iter()
        .chain(lists::PROGRAM)
        .chain(picture::PICTURE)
        .chain(lists::REPORT)
        .chain(course::COURSE)
        .chain(run::RUN)
        .chain(pane::bindings())
        .chain(general::GENERAL)
        .filter(move |binding| binding.contexts.contains(&context))
}

/// What a key does in the first of `contexts` that has a use for it.
pub fn action(contexts: &[KeyContext], key: KeyCode) -> Option<Action> {
    contexts.iter().find_map(|&context| action_in(context, key))
}

fn action_in(context: KeyContext, key: KeyCode) -> Option<Action> {
    if VIEWING.contains(&context)
        && let Some(view) = VIEWS.iter().position(|view| Char(view.key) == key)
    {
        return Some(Action::ShowView(view));
    }
    bindings(context)
        .flat_map(|binding| binding.keys)
        .find(|(code, _)| *code == key)
        .map(|&(_, action)| action)
}

const PAGES: &[KeyContext] = &[Lesson, Exercise];
const WITH_KERNEL: &[KeyContext] = &[Lesson, Kernel, Exercise];
const EVERY_SCREEN: &[KeyContext] = &[Menu, Lesson, Kernel, Exercise, Program];

const UP_DOWN: &[(KeyCode, Action)] = &[
    (Up, Action::MoveSelection(-1)),
    (Char('k'), Action::MoveSelection(-1)),
    (Down, Action::MoveSelection(1)),
    (Char('j'), Action::MoveSelection(1)),
];

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_key_has_two_meanings_on_one_screen() {
        for &context in EVERY_SCREEN {
            let mut taken = HashSet::new();
            if VIEWING.contains(&context) {
                taken.extend(VIEWS.iter().map(|view| Char(view.key)));
                assert_eq!(taken.len(), VIEWS.len(), "two views share a key");
            }
            for (key, _) in bindings(context).flat_map(|binding| binding.keys) {
                assert!(taken.insert(*key), "{key} is bound twice");
            }
        }
    }
}
