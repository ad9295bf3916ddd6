//! Follows a launch's template arguments back through the host's own templates, to the call that gives them.

use crate::lang::token::{Name, Token, closing, split_commas};

/// How many host templates may lie between a call and the launch.
const MAX_DEPTH: usize = 4;

/// A function template of the host's.
struct HostTemplate<'a> {
    name: &'a Token,
    parameters: Vec<Name>,
    /// The position of the brace that ends it.
    end: usize,
}

/// `arguments`, which stand at position `at`, with what the first call gives to each parameter of the template there.
pub fn with_callers_arguments(tokens: &[Token], mut at: usize, arguments: &[Token]) -> Vec<Token> {
    let mut arguments = arguments.to_vec();
    for _ in 0..MAX_DEPTH {
        let Some(template) = template_around(tokens, at) else {
            break;
        };
        let mut calls =
            (template.end..tokens.len()).filter(|&call| tokens[call].is(&template.name.text));
        let Some((call, given)) =
            calls.find_map(|call| Some((call, inside_angles(&tokens[call + 1..])?)))
        else {
            break;
        };
        let given = split_commas(given);
        let replace = |token: Token| {
            let index = template.parameters.iter().position(|name| token.is(name));
            index
                .and_then(|index| given.get(index))
                .map_or(vec![token], |value| value.to_vec())
        };
        arguments = arguments.into_iter().flat_map(replace).collect();
        at = call;
    }
    arguments
}

fn template_around(tokens: &[Token], at: usize) -> Option<HostTemplate<'_>> {
    let keyword = tokens[..at]
        .iter()
        .rposition(|token| token.is("template"))?;
    let list = inside_angles(&tokens[keyword + 1..])?;
    let find = |text| {
        Some(
            keyword
                + tokens[keyword..at]
                    .iter()
                    .position(|token| token.is(text))?,
        )
    };
    let end = closing(tokens, find("{")?).filter(|&end| end > at)?;
    let name_of = |parameter: &[Token]| {
        let before_default = parameter.iter().take_while(|token| !token.is("="));
        before_default
            .last()
            .map(|token| token.text.clone())
            .unwrap_or_default()
    };
    Some(HostTemplate {
        name: &tokens[find("(")? - 1],
        parameters: split_commas(list).into_iter().map(name_of).collect(),
        end,
    })
}

/// What is between the `<` at the start of `tokens` and its `>`.
fn inside_angles(tokens: &[Token]) -> Option<&[Token]> {
    let (open, rest) = tokens.split_first()?;
    let close = rest
        .iter()
        .position(|token| token.is_any(&[">", "<", ";"]))?;
    (open.is("<") && rest[close].is(">")).then(|| &rest[..close])
}

#[cfg(test)]
mod tests {
    use crate::launch::testing::{plan, texts};

    #[test]
    fn arguments_are_followed_through_two_templates() {
        let plan = plan(
            "template <class T, int N> __global__ void k() {}
            template <class U, int M = 2> void inner() { k<U, M><<<1, 8>>>(); }
            template <class V> void outer() { inner<V, 5>(); }
            int main() { outer<int2>(); }",
        );
        assert_eq!(texts(&plan), ["k<int2, 5><<<1, 8>>>()"]);
    }
}
