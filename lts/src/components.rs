//! Strongly connected components, without recursion.

use std::convert::Infallible;

use crate::system::entry;

const DONE: u32 = u32::MAX;

/// Gabow's path-based search. It can go on from further roots, and gives each component once.
#[derive(Default)]
pub(crate) struct Components {
    /// One more than a node's position in `open`, 0 before it is met, or `DONE`.
    marks: Vec<u32>,
    open: Vec<u32>,
    roots: Vec<u32>,
}

impl Components {
    /// Gives `found` the new components that `root` reaches, each after all that it leads to.
    /// `successors` appends to its second argument. After an error the search cannot go on.
    pub fn visit<E>(
        &mut self,
        root: u32,
        mut successors: impl FnMut(u32, &mut Vec<u32>) -> Result<(), E>,
        mut found: impl FnMut(&[u32]),
    ) -> Result<(), E> {
        if *entry(&mut self.marks, root) != 0 {
            return Ok(());
        }
        // Each node on the path is paired with the position in `pending` at which its successors start.
        let (mut path, mut pending) = (Vec::<(u32, usize)>::new(), vec![root]);
        loop {
            if let Some(&(node, _)) = path.last().filter(|(_, floor)| *floor == pending.len()) {
                path.pop();
                let mark = self.marks[node as usize];
                if self.roots.pop_if(|top| *top == mark).is_some() {
                    let from = mark as usize - 1;
                    found(&self.open[from..]);
                    self.open.drain(from..).for_each(|member| self.marks[member as usize] = DONE);
                }
                continue;
            }
            let Some(node) = pending.pop() else { return Ok(()) };
            let mark = entry(&mut self.marks, node);
            if *mark == 0 {
                self.open.push(node);
                *mark = self.open.len() as u32;
                self.roots.push(*mark);
                path.push((node, pending.len()));
                successors(node, &mut pending)?;
            } else {
                while self.roots.pop_if(|top| *top > *mark).is_some() {}
            }
        }
    }
}

/// The component of each node, and their number. No edge leads to a component with a higher number.
pub(crate) fn components<I: Iterator<Item = u32>>(
    nodes: usize,
    successors: impl Fn(u32) -> I,
) -> (Vec<u32>, usize) {
    let (mut search, mut numbers, mut count) = (Components::default(), vec![0; nodes], 0);
    for root in 0..nodes as u32 {
        let append = |node, all: &mut Vec<u32>| {
            all.extend(successors(node));
            Ok::<_, Infallible>(())
        };
        let Ok(()) = search.visit(root, append, |members| {
            members.iter().for_each(|member| numbers[*member as usize] = count);
            count += 1;
        });
    }
    (numbers, count as usize)
}
