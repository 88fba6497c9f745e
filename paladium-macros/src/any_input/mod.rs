//! Any input to a macro gives code or an error, and never a panic or a hang.

mod corpus;
mod extremes;
mod mutation;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

use corpus::{Invocation, Macro};
use mutation::Mutator;

/// That of the thread on which rustc expands macros, less some for rustc itself.
const STACK: usize = 7 << 20;

/// How long one expansion may take, in an unoptimised build on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);

/// Runs `cases` on a stack like rustc's. It names each case as it starts it, so that a hang can be reported.
fn watch(cases: impl FnOnce(&dyn Fn(String)) + Send + 'static) {
    let (sender, started) = mpsc::channel();
    let work = move || cases(&|case| sender.send(case).expect("the test is waiting"));
    let worker = std::thread::Builder::new().stack_size(STACK).spawn(work).unwrap();
    let mut last = String::new();
    loop {
        match started.recv_timeout(PATIENCE) {
            Ok(case) => last = case,
            Err(RecvTimeoutError::Timeout) => panic!("this does not end: {last}"),
            Err(RecvTimeoutError::Disconnected) => return assert!(worker.join().is_ok(), "the last case was {last}"),
        }
    }
}

impl Invocation {
    /// What rustc is left with, if no other item has an answer for this one.
    fn expand(&self) -> TokenStream {
        resumed(self.expand_once())
    }

    fn expand_once(&self) -> TokenStream {
        let (arguments, input) = (self.arguments.clone(), self.input.clone());
        match self.called {
            Macro::Differentiable => crate::item::expand(arguments, input),
            Macro::Derive => crate::derive::expand(input).unwrap_or_else(syn::Error::into_compile_error),
            Macro::Expr => crate::expr::expand(&quote::quote!(::paladium), input),
            Macro::Grad => crate::grad::expand(&quote::quote!(::paladium), input),
        }
    }

    /// Checks that the expansion is Rust, and says whether it has an error.
    fn is_refused(&self) -> bool {
        let output = self.expand();
        let parsed = match self.called {
            Macro::Differentiable | Macro::Derive => syn::parse2::<syn::File>(output.clone()).map(drop),
            Macro::Expr | Macro::Grad => syn::parse2::<syn::Expr>(output.clone()).map(drop),
        };
        parsed.unwrap_or_else(|error| panic!("the expansion is not Rust: {error}"));
        output.to_string().contains("compile_error")
    }
}

/// `output`, and then what each expansion that it puts off gives.
fn resumed(mut output: TokenStream) -> TokenStream {
    fn put_off(tokens: TokenStream, found: &mut Vec<TokenStream>) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else { continue };
            match &tokens[..at] {
                [.., TokenTree::Ident(name), TokenTree::Punct(_)] if name == "resume" => found.push(group.stream()),
                [.., TokenTree::Ident(name), TokenTree::Punct(_)] if name == "__paladium_answer" => {
                    let mut parts = group.stream().into_iter().skip(1);
                    let Some(TokenTree::Group(answers)) = parts.next() else { continue };
                    let answers = answers.stream();
                    found.push(quote!([#answers ""] #(#parts)*));
                }
                _ => put_off(group.stream(), found),
            }
        }
    }
    let mut found = Vec::new();
    put_off(output.clone(), &mut found);
    for expansion in found.into_iter().filter_map(|tokens| syn::parse2::<crate::item::Expansion>(tokens).ok()) {
        output.extend(resumed(expansion.resume()));
    }
    output
}

/// `MUTANTS=FIRST..END` tries other seeds.
#[test]
fn mutants_of_the_tests_give_code_or_an_error() {
    let range = std::env::var("MUTANTS").unwrap_or("0..200".into());
    let [first, end] = <[&str; 2]>::from(range.split_once("..").unwrap()).map(|bound| bound.parse::<u64>().unwrap());
    watch(move |start| {
        let (corpus, mut refused, mut panics) = (corpus::read(), 0, 0);
        for seed in first..end {
            let mutant = Mutator::new(seed, &corpus).mutant();
            start(format!("mutant {seed}: {mutant}"));
            match catch_unwind(AssertUnwindSafe(|| mutant.is_refused())) {
                Ok(is_refused) => refused += u64::from(is_refused),
                Err(_) => {
                    eprintln!("that was mutant {seed}: {mutant}");
                    panics += 1;
                }
            }
        }
        assert_eq!(panics, 0);
        let tried = end - first;
        assert!(
            (tried / 10..tried * 9 / 10).contains(&refused),
            "{refused} of {tried} are refused, which tests little"
        );
    });
}
