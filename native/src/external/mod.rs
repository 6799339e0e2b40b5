//! `--external-c`: the user's C functions for operators and procedures without a body.
//!
//! They run in processes of their own, so that a crash or a hang is a finding and not the end of the search.

mod compiler;
mod glue;
mod source;
mod words;
mod worker;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use api::load::remark_on_c;
use if_ir::{Approximation, ExternalId, Model};
use report::{Diagnostics, codes};

use self::compiler::Compiler;
use self::glue::Glue;
use self::worker::Program;

/// Compiles `paths`, and gives their functions to the externals of `model` that have the same names.
pub fn link(model: &mut Model, paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Result<(), String> {
    let compiler = Compiler::new()?;
    let text = source::read(paths)?;
    let functions = source::functions(&compiler.preprocess(&text)?);
    let mut glue = Glue::new(&model.sorts);
    let (mut linked, mut is_refused) = (Vec::new(), false);
    for (id, external) in ExternalId::each(&model.externals) {
        let Some(function) = function_for(&external.name, &functions) else { continue };
        match glue.add(id, external, function) {
            Ok(()) => linked.push((id, function)),
            Err(sort) => {
                let message =
                    format!("`{}` cannot be given in C, which has no form for `{sort}`", external.name);
                *diagnostics =
                    std::mem::take(diagnostics).with_error(codes::EXTERNAL_C, external.place, message);
                is_refused = true;
            }
        }
    }
    if is_refused {
        return Ok(());
    }
    if linked.is_empty() {
        let message = "no C function has the name of an operator or procedure without a body";
        remark_on_c(diagnostics, codes::UNUSED_C, &paths[0], message);
        return Ok(());
    }
    let program = Program::build(compiler, glue.around(&text, &functions), model)?;
    for (id, function) in linked {
        let external = &mut model.externals[id];
        external.linked = true;
        let description = format!("`{}` is the C function `{function}`, which must be pure", external.name);
        for known in model.approximations.iter_mut().filter(|it| it.place == external.place) {
            *known = Approximation { place: known.place, description: description.clone() };
        }
    }
    model.approximations.dedup();
    model.code = Some(Arc::new(program));
    Ok(())
}

/// Letter case does not matter in SDL, but the same spelling wins.
fn function_for<'f>(name: &str, functions: &'f BTreeSet<String>) -> Option<&'f String> {
    functions.get(name).or_else(|| functions.iter().find(|it| it.eq_ignore_ascii_case(name)))
}
