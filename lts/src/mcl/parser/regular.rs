//! Regular formulas, and the action formulas in them.

use std::cmp::Ordering::{Greater, Less};
use std::rc::Rc;

use common::Span;

use super::data::{COMPARISON, LEVELS};
use super::{Meaning, Parser, Read, Scope};
use crate::mcl::action::{Action, Offer};
use crate::mcl::lexer::Word;
use crate::mcl::syntax::Regular;
use crate::mcl::value::{Expr, Operator, Spelling, Type, Value};
use crate::mcl::{error, regex};

impl Parser<'_> {
    /// A whole regular formula. The variables that every way through it extracts stay in scope.
    pub(super) fn regular(&mut self) -> Read<Regular> {
        let (outer, first) = (self.scope.len(), self.nested(Self::sequence)?);
        if !self.peek().is("|") {
            return Ok(first);
        }
        let (mut common, mut ways) = (self.scope.split_off(outer), vec![first]);
        while self.eat("|") {
            let way = self.nested(Self::sequence)?;
            ways.push(self.another_way(way, outer, &mut common));
        }
        self.scope.extend(common);
        Ok(Regular::Choice(ways))
    }

    /// A further `way` of a choice. It copies what it has extracted since `outer` into the variables that the earlier
    /// ways have in `common`, and those that it lacks are no longer common.
    fn another_way(&mut self, way: Regular, outer: usize, common: &mut Scope) -> Regular {
        let (own, mut copies) = (self.scope.split_off(outer), Vec::new());
        let latest = |all: &Scope, name: &str| all.iter().rfind(|it| *it.0 == *name).map(|it| it.1.clone());
        let earlier = common.clone();
        common.retain(|(name, _)| match (latest(&earlier, name), latest(&own, name)) {
            (Some(Meaning::Data(slot, sort)), Some(Meaning::Data(other, its))) if sort == its => {
                copies.push((slot, Expr::Variable(other)));
                true
            }
            _ => false,
        });
        Regular::Sequence(vec![way, Regular::Let(copies)])
    }

    fn sequence(&mut self) -> Read<Regular> {
        let mut parts = vec![self.nested(Self::repetition)?];
        while self.eat(".") {
            parts.push(self.nested(Self::repetition)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Regular::Sequence(parts) })
    }

    fn repetition(&mut self) -> Read<Regular> {
        let outer = self.scope.len();
        let mut regular = self.actions(0)?;
        while ["*", "+", "?", "{"].iter().any(|it| self.peek().is(it)) {
            self.descend()?;
            let token = self.next();
            if !token.is("+") {
                self.scope.truncate(outer);
            }
            regular = match token.word {
                Word::Symbol("?") => Regular::Choice(vec![Regular::NIL, regular]),
                Word::Symbol("{") => self.counted(regular, token.span)?,
                _ => Regular::Repeat(Rc::new(regular), token.is("+"), token.span),
            };
        }
        Ok(regular)
    }

    /// `{ n }`, `{ n ... m }`, `{ n ... }` or `{ ... m }`, also with a comma.
    fn counted(&mut self, regular: Regular, span: Span) -> Read<Regular> {
        let is_open = self.peek().is("...") || self.peek().is(",");
        let least = if is_open { Expr::whole(0) } else { self.value_of(Type::Nat)? };
        let most = match self.eat("...") || self.eat(",") {
            true if self.peek().is("}") => None,
            true => Some(self.value_of(Type::Nat)?),
            false => Some(least.clone()),
        };
        self.expect("}")?;
        let slot = self.slot();
        let count = || Expr::Variable(slot);
        let more = count().with(Operator::Add, Expr::whole(1), span);
        let is_void = most.clone().map(|most| most.with(Operator::Is(Less, true), least.clone(), span));
        let (has_room, more) = match most {
            Some(most) => (count().with(Operator::Is(Less, true), most, span), more),
            None => (Expr::truth(true), more.with(Operator::Minimum, least.clone(), span)),
        };
        let is_enough = count().with(Operator::Is(Less, false), least, span);
        // Where the least count is above the greatest, the whole is `nil`.
        let (has_room, is_enough) = match is_void {
            Some(is_void) => (
                is_void.clone().negated().with(Operator::And, has_room, span),
                is_void.with(Operator::Or, is_enough, span),
            ),
            None => (has_room, is_enough),
        };
        Ok(Regular::Sequence(vec![
            Regular::Let(vec![(slot, Expr::whole(0))]),
            Regular::star(vec![Regular::test(has_room), regular, Regular::Let(vec![(slot, more)])], span),
            Regular::test(is_enough),
        ]))
    }

    /// Action formulas joined by operators of `level` or tighter, or one other operand.
    fn actions(&mut self, level: usize) -> Read<Regular> {
        if level == COMPARISON {
            return self.step();
        }
        let (outer, start) = (self.scope.len(), self.peek().span);
        let mut left = self.actions(level + 1)?;
        while let Some(operator) = LEVELS[level].iter().find(|it| self.eat(it)) {
            self.descend()?;
            let keep = if *operator == "and" { usize::MAX } else { outer };
            self.scope.truncate(keep);
            self.unhide(outer);
            let right = self.actions(level + 1)?;
            self.scope.truncate(keep);
            self.unhide(outer);
            let (a, b) = (action(left, self.since(start))?, action(right, self.since(start))?);
            left = Regular::Step(match *operator {
                "and" => Action::And(Rc::new([a, b])),
                "or" => Action::Or(Rc::new([a, b])),
                "implies" => Action::Or(Rc::new([Action::Not(a.into()), b])),
                "equ" => Action::Equivalent(Rc::new([a, b])),
                _ => Action::Equivalent(Rc::new([Action::Not(a.into()), b])),
            });
        }
        Ok(left)
    }

    fn step(&mut self) -> Read<Regular> {
        let token = self.next();
        let atom = match &token.word {
            Word::Symbol("(") => return self.regular().and_then(|it| self.expect(")").map(|()| it)),
            Word::Symbol("{") => self.pattern()?,
            Word::Text(_) | Word::Quoted(_) => self.text()?,
            Word::Name(name) => match &**name {
                "true" | "false" => return Ok(Regular::Step(Action::Constant(token.is("true")))),
                "tau" => return Ok(Regular::Step(Action::Hidden)),
                "nil" => return Ok(Regular::NIL),
                "not" => {
                    let inner = self.scoped(|this| this.nested(Self::step))?;
                    return Ok(Regular::Step(Action::Not(action(inner, self.since(token.span))?.into())));
                }
                "if" | "let" | "for" | "while" => {
                    return self.statement(name, token.span);
                }
                "loop" | "case" | "repeat" if !self.peek().is(".") => {
                    return error(
                        token.span,
                        format!(
                            "sdlv has no `{name}` in regular formulas; use `while`, `for`, `if` or a fixed point"
                        ),
                    );
                }
                _ => {
                    self.at -= 1;
                    Action::Pattern(vec![self.gate("")?], None, None)
                }
            },
            _ => {
                self.at -= 1;
                return self.expected("an action, such as `true`, `\"!done\"` or `{ PUT ?n:nat }`");
            }
        };
        self.atoms.push((self.since(token.span), atom.clone()));
        Ok(Regular::Step(atom))
    }

    /// Strings and regular expressions joined by `#`. The first has been read.
    fn text(&mut self) -> Read<Action> {
        self.at -= 1;
        let (start, mut plain, mut pattern, mut is_plain) =
            (self.peek().span, String::new(), String::new(), true);
        loop {
            match &self.peek().word {
                Word::Text(text) => {
                    plain += text;
                    pattern.extend(
                        text.chars()
                            .flat_map(|c| ".*[\\^$".contains(c).then_some('\\').into_iter().chain([c])),
                    );
                }
                Word::Quoted(text) => (pattern, is_plain) = (pattern + text, false),
                _ => return self.expected("a string or a regular expression"),
            }
            self.at += 1;
            if !self.eat("#") {
                break;
            }
        }
        match &plain[..] {
            _ if !is_plain => {
                regex::whole_label(&pattern).map(Action::Regex).or_else(|why| error(self.since(start), why))
            }
            "i" | "tau" => Ok(Action::Hidden),
            _ => Ok(Action::Text(plain)),
        }
    }

    /// A gate's name.
    fn gate(&mut self, mark: &str) -> Read<Offer> {
        let (span, name) = (self.peek().span, format!("{mark}{}", self.name()?));
        let upper = name.to_uppercase();
        Ok(Offer::Gate([name, upper].map(|it| Value::Text(it.into(), Spelling::Exact)), span))
    }

    /// What follows `{`.
    fn pattern(&mut self) -> Read<Action> {
        let (outer, mut offers, mut gap, mut hiding) = (self.scope.len(), Vec::new(), None, Vec::new());
        let is_signal =
            !self.ahead(2).is(":") && self.identifier(1).is_some_and(|it| self.lookup(it).is_none());
        match ["?", "!"].into_iter().find(|mark| is_signal && self.eat(mark)) {
            Some(mark) => offers.push(self.gate(mark)?),
            None if self.identifier(0).is_some() => offers.push(self.gate("")?),
            None if matches!(self.peek().word, Word::Text(_)) => offers.push(self.alternative()?),
            None => {}
        }
        while !self.peek().is("}") && !self.peek().is("where") || offers.is_empty() && gap.is_none() {
            if self.eat("!") {
                offers.push(Offer::Equal(self.data()?.0));
            } else if self.eat("?") {
                offers.push(self.alternatives()?);
                hiding.extend(self.unhide(outer));
            } else if gap.is_none() && self.eat("...") {
                gap = Some(offers.len());
            } else {
                return self.expected("`!VALUE`, `?NAME:TYPE`, `?any`, one `...`, `where` or `}`");
            }
        }
        self.scope.extend(hiding);
        let condition = self.eat("where").then(|| self.value_of(Type::Bool)).transpose()?;
        self.expect("}").map(|()| Action::Pattern(offers, gap, condition))
    }

    fn alternatives(&mut self) -> Read<Offer> {
        let (outer, start, mut all) = (self.scope.len(), self.peek().span, vec![self.alternative()?]);
        while self.eat("|") {
            all.push(self.alternative()?);
        }
        match all.len() {
            1 => Ok(all.remove(0)),
            _ if self.scope.len() > outer => error(self.since(start), "alternatives cannot extract a value"),
            _ => Ok(Offer::OneOf(all)),
        }
    }

    fn alternative(&mut self) -> Read<Offer> {
        if self.eat("any") {
            return Ok(if self.eat("of") || self.eat(":") {
                Offer::Typed(self.sort()?, None)
            } else {
                Offer::Any
            });
        }
        if self.ahead(1).is(":") {
            let name = self.name()?;
            let sort = self.expect(":").and_then(|()| self.sort())?;
            return Ok(Offer::Typed(sort, Some(self.declare(name, sort))));
        }
        let (span, is_negative) = (self.peek().span, self.eat("-"));
        match self.literal()? {
            Some((constant, _)) if is_negative => {
                Ok(Offer::Equal(Expr::whole(0).with(Operator::Subtract, constant, span)))
            }
            Some((constant, _)) => Ok(Offer::Equal(constant)),
            None => self.expected("`NAME:TYPE`, `any` or a constant"),
        }
    }

    /// What follows `if`, `let`, `for` or `while`.
    fn statement(&mut self, keyword: &str, span: Span) -> Read<Regular> {
        let parts = match keyword {
            "if" => return self.choice(),
            "let" => {
                let (outer, (assignments, _)) = (self.scope.len(), self.initialised()?);
                let own = outer..self.scope.len();
                let body = self.expect("in").and_then(|()| self.regular())?;
                self.scope.drain(own);
                vec![Regular::Let(assignments), body]
            }
            "while" => {
                let condition = self.property()?;
                let body = Regular::star(
                    vec![Regular::Test(condition.clone().into()), self.part_after("do")?],
                    span,
                );
                vec![body, Regular::Test(condition.negated().into())]
            }
            _ => self.scoped(|this| this.counting(span))?,
        };
        self.end(keyword).map(|()| Regular::Sequence(parts))
    }

    fn part_after(&mut self, keyword: &str) -> Read<Regular> {
        self.expect(keyword)?;
        self.scoped(Self::regular)
    }

    fn choice(&mut self) -> Read<Regular> {
        let (outer, condition) = (self.scope.len(), self.property()?);
        let then = self.expect("then").and_then(|()| self.regular())?;
        let mut common = self.scope.split_off(outer);
        let otherwise = if self.eat("elsif") {
            self.nested(Self::choice)?
        } else {
            let otherwise = if self.eat("else") { self.regular()? } else { Regular::NIL };
            self.end("if").map(|()| otherwise)?
        };
        let otherwise = self.another_way(otherwise, outer, &mut common);
        self.scope.extend(common);
        let ways = [(condition.clone(), then), (condition.negated(), otherwise)];
        Ok(Regular::Choice(
            ways.map(|(test, way)| Regular::Sequence(vec![Regular::Test(test.into()), way])).into(),
        ))
    }

    /// `i : nat from 1 to n step 2 do R`, with both ends.
    fn counting(&mut self, span: Span) -> Read<Vec<Regular>> {
        let name = self.name()?;
        let sort = self.expect(":").and_then(|()| self.sort())?;
        if !sort.is_whole() {
            return error(self.since(span), "`for` counts a nat or an int");
        }
        let first = self.expect("from").and_then(|()| self.value_of(sort))?;
        let last = self.expect("to").and_then(|()| self.value_of(Type::Int))?;
        let stride = if self.eat("step") { self.value_of(Type::Nat)? } else { Expr::whole(1) };
        let slot = self.declare(name, sort);
        let is_past = Expr::Variable(slot).with(Operator::Is(Greater, true), last, span);
        let next = Regular::Let(vec![(slot, Expr::Variable(slot).with(Operator::Add, stride, span))]);
        let body =
            Regular::star(vec![Regular::test(is_past.clone().negated()), self.part_after("do")?, next], span);
        Ok(vec![Regular::Let(vec![(slot, first)]), body, Regular::test(is_past)])
    }
}

fn action(regular: Regular, span: Span) -> Read<Action> {
    match regular {
        Regular::Step(action) => Ok(action),
        _ => error(span, "`not`, `and` and `or` apply to single actions, not to sequences"),
    }
}
