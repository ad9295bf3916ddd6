//! Turns keys, clicks and pastes into actions, and hands each to whatever should take it.

use std::path::PathBuf;

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use super::App;
use crate::tui::action::Action;
use crate::tui::binding::KeyContext;
use crate::tui::keymap;
use crate::tui::overlay::{Overlay, Pager, PromptKind};
use crate::tui::player::PictureAction;
use crate::tui::screen::{Route, Screen};

/// How many times as far an arrow moves in the data picture with Shift.
const SHIFTED_STRIDE: isize = 8;

/// What only the owner of the terminal can do.
pub enum TerminalRequest {
    Quit,
    Suspend,
    /// Hands the terminal to the user's own editor.
    Edit(PathBuf),
}

impl App {
    pub(in crate::tui) fn handle(&mut self, event: Event) -> Option<TerminalRequest> {
        let request = match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(without_alt_gr(key)),
            Event::Mouse(mouse) => self.mouse_action(mouse).and_then(|action| self.act(action)),
            Event::Paste(text) => {
                self.paste(text.replace("\r\n", "\n").replace('\r', "\n"));
                None
            }
            _ => None,
        };
        self.give_new_task_grace();
        if let Some(notice) = self.ui.curriculum.take_notice() {
            self.ui.say(notice);
        }
        request
    }

    /// Every context whose keys count, the first before the others.
    pub(super) fn key_contexts(&self) -> Vec<KeyContext> {
        match self.ui.overlay {
            Some(_) => vec![KeyContext::Overlay],
            None => self.screen.key_contexts(),
        }
    }

    /// Whether keys go to the built-in editor.
    pub(super) fn is_typing(&self) -> bool {
        self.screen.is_editing() && self.ui.overlay.is_none()
    }

    fn press(&mut self, key: KeyEvent) -> Option<TerminalRequest> {
        self.ui.message = None;
        let control_letter = control_letter(key);
        if control_letter == Some('c') {
            let can_stop_task = self.ui.task.is_some() && !self.screen.is_editing();
            return self.act(if can_stop_task {
                Action::Back
            } else {
                Action::Quit
            });
        }
        if self.type_text(key) {
            return None;
        }
        if let Some(letter) = control_letter {
            return (letter == 'z').then_some(TerminalRequest::Suspend);
        }
        if self.type_digit(key.code) {
            return None;
        }
        match keymap::action(&self.key_contexts(), key.code)? {
            Action::Picture(PictureAction::Move(right, down))
                if key.modifiers == KeyModifiers::SHIFT =>
            {
                let far = PictureAction::Move(right * SHIFTED_STRIDE, down * SHIFTED_STRIDE);
                self.act(Action::Picture(far))
            }
            action => self.act(action),
        }
    }

    /// Gives a key to a search, the prompt or the editor, and says whether it was taken.
    fn type_text(&mut self, key: KeyEvent) -> bool {
        if let Some(Overlay::Picker(picker)) = &mut self.ui.overlay {
            return control_letter(key).is_none() && picker.type_in_search(key.code);
        }
        if let Some(Overlay::Prompt(prompt)) = &mut self.ui.overlay {
            match key.code {
                KeyCode::Esc => self.ui.overlay = None,
                KeyCode::Enter => self.submit_prompt(),
                _ => prompt.press(key),
            }
            return true;
        }
        if self.is_typing()
            && let Some(workbench) = self.screen.workbench_mut()
        {
            workbench.press_in_editor(key, &mut self.ui);
            return true;
        }
        false
    }

    /// Gives a key to a question that asks for a number, and says whether it was taken.
    fn type_digit(&mut self, key: KeyCode) -> bool {
        match &mut self.screen {
            Screen::Lesson(screen) if self.ui.overlay.is_none() => screen.type_in_number(key),
            _ => false,
        }
    }

    fn submit_prompt(&mut self) {
        let Some(Overlay::Prompt(prompt)) = self.ui.overlay.take() else {
            return;
        };
        let Some(workbench) = self.screen.workbench_mut() else {
            return;
        };
        match prompt.kind {
            PromptKind::Launch => workbench.set_launch(&prompt.text(), &mut self.ui),
            PromptKind::Breakpoint => workbench.toggle_breakpoint_at(&prompt.text(), &mut self.ui),
            PromptKind::Cell => workbench
                .change_picture(|picture| picture.pick_by_text(&prompt.text()), &mut self.ui),
            PromptKind::Shape => workbench.change_picture(
                |picture| picture.reshape_by_text(&prompt.text()),
                &mut self.ui,
            ),
        }
    }

    /// Pasted text goes to the prompt or the editor. With neither open, it is taken for a kernel.
    fn paste(&mut self, text: String) {
        if let Some(Overlay::Prompt(prompt)) = &mut self.ui.overlay {
            prompt.paste(&text);
        } else if let Some(workbench) = self.screen.workbench_mut()
            && workbench.is_editing()
        {
            workbench.paste_in_editor(&text, &mut self.ui);
        } else if self.screen.key_context() != KeyContext::Exercise {
            self.open_pasted(text);
        }
    }

    fn mouse_action(&self, mouse: MouseEvent) -> Option<Action> {
        if self.screen.is_editing() {
            return None;
        }
        let position = Position::new(mouse.column, mouse.row);
        let target = self
            .targets
            .iter()
            .rfind(|target| target.area.contains(position));
        let action = target.map(|target| target.action);
        match mouse.kind {
            MouseEventKind::Down(MouseButton::Left) => action,
            MouseEventKind::Drag(MouseButton::Left) => action.filter(|action| {
                matches!(
                    action,
                    Action::Seek(_) | Action::ChooseLane(_) | Action::Picture(_)
                )
            }),
            MouseEventKind::ScrollUp => Some(self.wheel_action(-1)),
            MouseEventKind::ScrollDown => Some(self.wheel_action(1)),
            _ => None,
        }
    }

    fn wheel_action(&self, by: isize) -> Action {
        if self.ui.overlay.is_some() || matches!(self.screen, Screen::Menu(_) | Screen::Program) {
            Action::MoveSelection(by)
        } else if self.key_contexts().contains(&KeyContext::Report) {
            Action::Scroll(by)
        } else {
            Action::Step(by)
        }
    }

    /// Takes the actions that mean the same on every screen, and passes the rest on.
    pub(in crate::tui) fn act(&mut self, action: Action) -> Option<TerminalRequest> {
        let is_for_overlay = matches!(
            action,
            Action::MoveSelection(_) | Action::Choose(_) | Action::Confirm | Action::Back
        );
        if is_for_overlay && self.ui.overlay.is_some() {
            let picked = self.act_on_overlay(action)?;
            return self.act(picked);
        }
        match action {
            Action::Quit => {
                self.ui.message = None;
                return self.close_document().then_some(TerminalRequest::Quit);
            }
            Action::EditOutside => {
                let file = self.screen.workbench_mut()?.file_to_edit(&mut self.ui)?;
                return Some(TerminalRequest::Edit(file));
            }
            Action::Edit => self.screen.workbench_mut()?.open_editor(&mut self.ui),
            Action::ShowHelp => {
                self.ui.overlay = Some(Overlay::Pager(Pager::help(&self.key_contexts())));
            }
            Action::ShowGlossary => self.ui.overlay = Some(Overlay::Pager(Pager::glossary())),
            Action::Back if self.ui.task.is_some() => {
                self.ui.task = None;
                self.ui.say("Stopped.");
            }
            Action::GoToMenu => self.follow(Route::Menu),
            Action::OpenStep(id) => self.follow(Route::start_of(id)),
            Action::TurnPage(direction) => self.turn_page(direction),
            Action::ToggleDialect => self.toggle_dialect(),
            _ => self.act_on_screen(action),
        }
        None
    }

    /// Anything but moving in it closes the overlay. Gives the action that was picked from it, if any was.
    fn act_on_overlay(&mut self, action: Action) -> Option<Action> {
        let picked = match (self.ui.overlay.as_mut()?, action) {
            (Overlay::Pager(pager), Action::MoveSelection(by)) => {
                pager.scroll_by(by);
                return None;
            }
            (Overlay::Picker(picker), Action::MoveSelection(by)) => {
                picker.move_selection(by);
                return None;
            }
            (Overlay::Picker(picker), Action::Confirm) => picker.action(picker.selected),
            (Overlay::Picker(picker), Action::Choose(index)) => picker.action(index),
            _ => None,
        };
        self.ui.overlay = None;
        picked
    }

    fn toggle_dialect(&mut self) {
        self.ui.curriculum.toggle_dialect();
        self.reopen_step();
        if self.ui.curriculum.shows_cuda() {
            self.ui.say("Kernels are now shown in CUDA.");
        } else {
            self.ui.say("Kernels are now shown in OpenCL C.");
        }
    }
}

/// Windows reports AltGr, with which many keyboards make `{` or `\`, as Ctrl and Alt together.
fn without_alt_gr(mut key: KeyEvent) -> KeyEvent {
    const ALT_GR: KeyModifiers = KeyModifiers::CONTROL.union(KeyModifiers::ALT);
    let is_sign = matches!(key.code, KeyCode::Char(sign) if !sign.is_ascii_alphanumeric());
    if is_sign && key.modifiers.contains(ALT_GR) {
        key.modifiers.remove(ALT_GR);
    }
    key
}

/// The letter that is pressed with Ctrl alone.
fn control_letter(key: KeyEvent) -> Option<char> {
    match (key.code, key.modifiers) {
        (KeyCode::Char(letter), KeyModifiers::CONTROL) => Some(letter),
        _ => None,
    }
}
