//! What Paladium refuses to compile, and what it says. `TRYBUILD=overwrite` records new messages.

#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
