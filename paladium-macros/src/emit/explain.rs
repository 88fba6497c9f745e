//! What `explain` says, as warnings: on stable Rust, a macro can only speak through the use of a deprecated item.

use paladium_ir::{Explanation, Fate, LoopId, Sweeps};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use crate::lower::Lowered;

/// A warning under the function's `name`, and one under each of its loops.
pub fn warnings(Lowered { function, host, .. }: &Lowered, name: Span) -> TokenStream {
    let Explanation { function, loops } = paladium_ir::explain(function);
    let loops = loops.into_iter().filter_map(|(id, text)| Some(warning("this_loop", &text, *host.loops.get(&id)?)));
    [warning("this_function", &function, name)].into_iter().chain(loops).collect()
}

/// A warning under each `#[checkpoint]` loop that is taped all the same.
pub fn unheeded_checkpoints(Lowered { function, host, .. }: &Lowered, sweeps: &Sweeps) -> TokenStream {
    let warn = |id: LoopId| match sweeps.fates.get(&id)? {
        Fate::Taped(why) => {
            Some(warning("this_loop", &format!("it is taped whole, because {why}"), *host.loops.get(&id)?))
        }
        Fate::Fused | Fate::Checkpointed => None,
    };
    function.vars.checkpoints.iter().copied().map(LoopId::Counter).filter_map(warn).collect()
}

fn warning(subject: &str, text: &str, span: Span) -> TokenStream {
    let subject = format_ident!("{subject}", span = span);
    let mention = quote_spanned!(span=> let _ = #subject;);
    quote!({
        #[deprecated(note = #text)]
        #[allow(non_camel_case_types)]
        struct #subject;
        #mention
    })
}
