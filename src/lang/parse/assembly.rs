//! GNU's `asm` statement. Its PTX is rewritten as C, which is then parsed in its place.

use super::Parser;
use super::error::{ParseError, ParseResult, WantedToken};
use super::syntax::StmtKind;
use crate::lang::Dialect;
use crate::lang::cause::ErrorCause;
use crate::lang::ptx;
use crate::lang::token::{Kind, Token, synthesize};
use crate::lang::unsupported::Unsupported;

impl Parser {
    /// asm-statement = "asm" "volatile"? "(" string-literal+ (":" asm-operand,* (":" asm-operand,* (":" string,*)?)?)?
    ///                 ")" ";"
    pub(super) fn asm_statement(&mut self) -> ParseResult<StmtKind> {
        if self.dialect != Dialect::Cuda {
            return Err(self.unsupported(Unsupported::AssemblyInOpenCl));
        }
        let start = self.at;
        let first = self.advance().span;
        while self.peek().is_any(&["volatile", "__volatile__", "inline"]) {
            self.advance();
        }
        self.expect("(")?;
        let text = String::from_utf8_lossy(&self.string_literals()).into_owned();
        let operands = self.asm_operands()?;
        self.expect(")")?;
        self.semicolon()?;

        let span = self.since(first);
        let is_written: Vec<bool> = operands.iter().map(|operand| operand.is_written).collect();
        let code = ptx::translate(&text, &is_written)
            .map_err(|lack| ParseError::Unsupported(Unsupported::Ptx(lack)).at(span))?;
        let mut tokens = Vec::new();
        for token in synthesize(&code, span) {
            match ptx::operand_index(&token.text) {
                Some(index) => tokens.extend_from_slice(&operands[index].tokens),
                None => tokens.push(token),
            }
        }
        self.tokens.splice(start..self.at, tokens);
        self.at = start;
        Ok(self.statement()?.kind)
    }

    /// asm-operand = string-literal "(" expression ")"
    ///
    /// A string with nothing after it is a clobber, which changes nothing here.
    fn asm_operands(&mut self) -> ParseResult<Vec<AsmOperand>> {
        let mut operands = Vec::new();
        while !self.is(")") {
            if self.peek().is_any(&[":", "::", ","]) {
                self.advance();
                continue;
            }
            if self.peek().kind != Kind::String {
                return Err(self.unexpected(WantedToken::Exactly(")")));
            }
            let constraint = self.string_literals();
            if self.is("(") {
                let open = self.at;
                self.skip_brackets()?;
                operands.push(AsmOperand {
                    is_written: matches!(constraint.first(), Some(b'=' | b'+')),
                    tokens: self.tokens[open..self.at].to_vec(),
                });
            }
        }
        Ok(operands)
    }
}

struct AsmOperand {
    is_written: bool,
    /// Its expression, with the parentheses.
    tokens: Vec<Token>,
}
