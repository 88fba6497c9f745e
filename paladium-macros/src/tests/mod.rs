//! What the passes make of small functions, as the text of the IR.

mod merging;

use paladium_ir::Listing;
use syn::parse_quote;

use crate::options::Options;
use crate::signature::Signature;

pub fn lowered(function: syn::ItemFn) -> paladium_ir::Function {
    let (options, mut errors) = (Options::default(), Vec::new());
    let signature = Signature::new(&function.sig, &options, Default::default(), &mut errors);
    let Ok(lowered) = crate::lower::function(&function, &signature, &options) else { panic!("it is refused") };
    lowered.function
}

/// The joint sweep of `function`, a line for each statement.
fn joint(function: syn::ItemFn) -> Vec<String> {
    let mut function = lowered(function);
    let sweeps = paladium_ir::reverse(&mut function);
    Listing(&function.vars, &sweeps.joint).to_string().lines().map(String::from).collect()
}

/// What keeps the first loop of `function` out of lanes, if anything does.
fn obstacle(function: syn::ItemFn) -> Option<&'static str> {
    paladium_ir::lanes::reverse(&mut lowered(function)).1.loops[0].1.err()
}

fn count(lines: &[String], word: &str) -> usize {
    lines.iter().filter(|line| line.split([' ', ',']).any(|found| found == word)).count()
}

fn uses_tape(lines: &[String]) -> bool {
    ["push", "columns", "pushslice", "forward"].iter().any(|word| count(lines, word) > 0)
}

#[test]
fn a_formula_shares_its_terms_and_drops_what_is_unused() {
    let lines = joint(parse_quote! {
        fn f(x: f64, y: f64) -> f64 {
            let _unused = x.sqrt();
            (x * y).exp() + x * y
        }
    });
    let expected = [
        "t = mul x, y",
        "t2 = exp t",
        "t3 = add t2, t",
        "result <- t3",
        "t4 = take dresult",
        "t5 = chain t4, t2",
        "t6 = add t4, t5",
        "t7 = chain t6, y",
        "dx += t7",
        "t8 = chain t6, x",
        "dy += t8",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_mean_is_one_loop_with_no_tape() {
    let lines = joint(parse_quote! {
        fn f(x: &[f64]) -> f64 {
            let mut total = 0.0;
            for v in x {
                total = total + v.exp();
            }
            total / x.len() as f64
        }
    });
    assert_eq!((count(&lines, "up"), count(&lines, "down"), uses_tape(&lines)), (1, 0, false), "{lines:#?}");
}

#[test]
fn a_recurrence_saves_one_column_and_runs_backwards() {
    let lines = joint(parse_quote! {
        fn f(x: &[f64]) -> f64 {
            x.iter().fold(1.0, |y, v| y * v + 1.0)
        }
    });
    assert_eq!((count(&lines, "columns"), count(&lines, "push"), count(&lines, "down")), (1, 0, 1), "{lines:#?}");
}

#[test]
fn a_call_after_an_early_return_is_fused() {
    let lines = joint(parse_quote! {
        fn f(x: &[f64], depth: usize) -> f64 {
            if depth == 0 {
                return x[0];
            }
            x.iter().map(|v| v * f(x, depth - 1)).sum()
        }
    });
    assert_eq!((count(&lines, "fused"), uses_tape(&lines)), (1, false), "{lines:#?}");
}

#[test]
fn a_stencil_adds_to_each_item_once() {
    let lines = joint(parse_quote! {
        fn f(x: &[f64]) -> f64 {
            x.windows(2).map(|pair| pair[0] * pair[1]).sum()
        }
    });
    let adds: Vec<&str> = lines.iter().filter_map(|line| line.trim().strip_prefix("dx_view")).collect();
    // One in the loop, and one after it for the last item.
    assert_eq!(adds.iter().filter(|rest| rest.contains("+=")).count(), 2, "{lines:#?}");
    assert!(adds.iter().any(|rest| rest.starts_with("[k] +=")), "{lines:#?}");
}

#[test]
fn only_a_heavy_sum_is_cut_into_strips() {
    let heavy = joint(parse_quote! {
        fn f(x: &[f64]) -> f64 {
            x.iter().map(|v| v / (1.0 + v * v)).sum()
        }
    });
    let light = joint(parse_quote! {
        fn f(x: &[f64]) -> f64 {
            x.iter().map(|v| v * v).sum()
        }
    });
    assert_eq!((count(&heavy, "up"), count(&light, "up")), (3, 1), "{heavy:#?}\n{light:#?}");
}

#[test]
fn a_square_doubles_its_seed_in_front_of_the_loop() {
    let lines = joint(parse_quote! {
        fn f(x: &[f64]) -> f64 {
            x.iter().map(|v| v * v).sum()
        }
    });
    let (before, body) = lines.split_at(lines.iter().position(|line| line.contains("up")).expect("there is a loop"));
    assert_eq!((count(before, "2.0"), count(body, "2.0"), count(body, "chain")), (1, 0, 1), "{lines:#?}");
}

#[test]
fn the_adjoints_of_a_row_end_in_parts_of_constant_length() {
    let lines = joint(parse_quote! {
        fn f(w: &[f64], v: &[f64]) -> f64 {
            w.chunks(v.len()).map(|row| row.iter().zip(v).map(|(w, v)| w * v).sum::<f64>().tanh()).sum()
        }
    });
    let counts: Vec<&str> = lines.iter().filter_map(|line| line.split_once("= up ")).map(|(_, count)| count).collect();
    assert_eq!(counts[3..], ["4", "2", "1"], "{lines:#?}");
}

#[test]
fn a_running_maximum_records_only_its_changes() {
    let lines = joint(parse_quote! {
        fn f(x: &[f64]) -> f64 {
            x.iter().fold(0.0, |top: f64, &v| top.max(v))
        }
    });
    let push = lines.iter().position(|line| line.trim().starts_with("push")).expect("something is saved");
    assert!(lines[..push].iter().any(|line| line.trim() == "else"), "{lines:#?}");
}

#[test]
fn a_method_of_a_passive_float_is_a_primitive() {
    let lines = joint(parse_quote! {
        fn f(x: f64, n: usize) -> f64 {
            let t = n as f64;
            x * t.signum()
        }
    });
    assert_eq!((count(&lines, "signum"), count(&lines, "foreign")), (1, 0), "{lines:#?}");
}

#[test]
fn a_sine_and_a_cosine_are_each_others_slopes() {
    let lines = joint(parse_quote! {
        fn f(x: &[f64]) -> f64 {
            x.iter().fold(1.0, |y: f64, v| y.sin() + v * y.cos())
        }
    });
    assert_eq!((count(&lines, "sin"), count(&lines, "cos"), count(&lines, "down")), (1, 1, 1), "{lines:#?}");
}

#[test]
fn a_loop_runs_in_lanes_through_buffers_calls_and_branches() {
    let found = obstacle(parse_quote! {
        fn f(w: &[f64], n: usize) -> f64 {
            let (mut buffer, mut total) = (vec![0.0; w.len()], 0.0);
            for i in 0..n {
                for j in 0..w.len() {
                    buffer[j] = if w[j] < i as f64 { w[j] } else { 0.0 };
                }
                total += g(&buffer, w, 2.0, 3);
            }
            total + w[0]
        }
    });
    assert_eq!(found, None);
}

#[test]
fn a_buffer_that_may_carry_a_value_has_no_lanes() {
    let found = obstacle(parse_quote! {
        fn f(w: &[f64], n: usize) -> f64 {
            let (mut buffer, mut total) = (vec![0.0; w.len()], 0.0);
            for i in 0..n {
                for j in 1..w.len() {
                    buffer[j] = w[j] * i as f64;
                }
                total += g(&buffer);
            }
            total + w[0]
        }
    });
    assert!(found.is_some_and(|obstacle| obstacle.contains("buffer")), "{found:?}");
}

#[test]
fn a_late_seed_scales_the_gradient_itself() {
    let mut function = lowered(parse_quote! {
        fn f(w: &[f64], counts: &[u32]) -> f64 {
            w.iter().zip(counts).map(|(w, &count)| (w * count as f64).exp()).sum::<f64>().ln()
        }
    });
    let scaled = |function: &paladium_ir::Function, sweeps: paladium_ir::Sweeps| {
        Listing(&function.vars, &sweeps.joint).to_string().contains("scaled")
    };
    let mut plain = function.clone();
    let (apart, in_place) = (paladium_ir::reverse(&mut plain), paladium_ir::lanes::reverse(&mut function).0);
    assert_eq!((scaled(&plain, apart), scaled(&function, in_place)), (true, false));
}
