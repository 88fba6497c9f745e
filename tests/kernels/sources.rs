//! `wgsl()` and `cuda()`, pasted into shaders of the test's own.

use paladium::__private::kernel::{Language, driver_of};
use paladium::prelude::*;
use paladium::{Error, Source};

use crate::devices::{assert_near, gpus};
use crate::language::Vec2;

/// A function's source in each language, and statements that call it and fill the floats `out`.
struct Pasted<'a> {
    sources: [String; 2],
    calls: [&'a str; 2],
    /// The floats of each of the function's own buffers. CUDA has them as `buffer0`, `buffer1` and so on.
    buffers: &'a [(&'a [f32], bool)],
}

impl Pasted<'_> {
    /// Asserts that `out`, and then each buffer that is written, holds what is expected.
    #[track_caller]
    fn gives(self, out: usize, expected: &[f32]) {
        let ([wgsl, cuda], count) = (self.sources, self.buffers.len());
        let pointers: String = (0..count).map(|at| format!("float* buffer{at}, ")).collect();
        let wgsl = format!(
            "{wgsl}
            @group(0) @binding({count}) var<storage, read_write> out: array<f32>;
            @compute @workgroup_size(1) fn caller() {{ {} }}",
            self.calls[0]
        );
        let cuda = format!(
            "{cuda} extern \"C\" __global__ void caller({pointers}float* out) {{ if (threadIdx.x == 0) {{ {} }} }}",
            self.calls[1]
        );
        for device in gpus() {
            // SAFETY: each caller takes its pointers, and stays within them.
            let (driver, zeros) = (unsafe { driver_of(&device) }.unwrap(), vec![0.0; out]);
            let (floats, writes): (Vec<&[f32]>, Vec<bool>) =
                self.buffers.iter().copied().chain([(&zeros[..], true)]).unzip();
            let upload = |floats: &&[f32]| {
                driver.upload(&floats.iter().map(|float| float.to_bits()).collect::<Vec<_>>()).unwrap()
            };
            let memory: Vec<_> = floats.iter().map(upload).collect();
            let source = if driver.language() == Language::Wgsl { &wgsl } else { &cuda };
            let pipeline =
                driver.compile(source, "caller", &writes).unwrap_or_else(|error| panic!("{error}\n{source}"));
            driver.dispatch(&pipeline, &memory.iter().collect::<Vec<_>>(), 1).unwrap();
            let written = [count].into_iter().chain((0..count).filter(|&at| writes[at]));
            let found: Vec<f32> =
                written.flat_map(|at| driver.download(&memory[at]).unwrap()).map(f32::from_bits).collect();
            assert_near(&device, &found, &expected.to_vec(), 1e-6);
        }
    }
}

fn texts(sources: [Result<Source, Error>; 2]) -> [String; 2] {
    sources.map(|source| source.unwrap().into())
}

#[differentiable]
fn disc(p: Vec2, radius: f32) -> f32 {
    let distance = (p + Vec2::new(-1.0, 0.0)).length();
    distance - radius
}

#[test]
fn a_distance_field_reads_like_its_rust() {
    let source = disc::wgsl().unwrap();
    assert!(source.as_str() == include_str!("disc.wgsl"), "it is now:\n{source}");
}

#[test]
fn two_functions_in_one_shader() {
    #[differentiable]
    fn smooth(a: f32, target: f32) -> f32 {
        let exp = (a - target).exp();
        exp * a.max(target)
    }
    let (value, (dp, dradius)) = disc::value_and_grad(Vec2::new(4.0, 4.0), 0.5);
    let call = |p: &str, declare: &str| {
        format!(
            "{declare} t = disc_value_and_grad({p}, 0.5f);
            out[0] = t.value; out[1] = t.dp.x; out[2] = t.dp.y; out[3] = t.dradius; out[4] = disc_value({p}, 0.5f);
            out[5] = smooth_value_and_grad(1.0f, 2.0f).dtarget;"
        )
    };
    let (wgsl, cuda) = (call("Vec2(4.0, 4.0)", "let"), call("Vec2{4, 4}", "auto"));
    let sources = [[disc::wgsl(), smooth::wgsl()], [disc::cuda(), smooth::cuda()]];
    let sources = sources.map(|both| both.map(|source| source.unwrap().to_string()).concat());
    let expected = [value, dp.x, dp.y, dradius, value, smooth::grad(1.0, 2.0).1];
    Pasted { sources, calls: [&wgsl, &cuda], buffers: &[] }.gives(6, &expected);
}

#[test]
fn a_result_with_parts_has_a_vjp() {
    #[differentiable]
    fn polar(p: [f32; 2], turns: u32) -> (f32, [f32; 2]) {
        (p[0].hypot(p[1]), [p[1].atan2(p[0]) * turns as f32, p[0]])
    }
    let ((radius, [angle, _]), dp) = polar::vjp([3.0, 4.0], 2, (1.0, [0.5, -1.0]));
    let read = "out[0] = t.value.v0; out[1] = t.value.v1[0]; out[2] = t.dp[0]; out[3] = t.dp[1];";
    let wgsl = format!("let t = polar_vjp(array(3.0, 4.0), 2u, polarTuple(1.0, array(0.5, -1.0))); {read}");
    let cuda = format!("const float p[] = {{3, 4}}; auto t = polar_vjp(p, 2, {{1, {{0.5f, -1}}}}); {read}");
    Pasted { sources: texts([polar::wgsl(), polar::cuda()]), calls: [&wgsl, &cuda], buffers: &[] }
        .gives(4, &[radius, angle, dp[0], dp[1]]);
}

#[test]
fn a_slice_is_a_buffer_and_a_failure_is_nan() {
    #[differentiable]
    fn power(x: &[f32], at: u32, steps: u32) -> f32 {
        let mut y = x[at as usize];
        for _ in 0..steps {
            y *= x[0];
        }
        y
    }
    let call = |x: &str, gradient: &str| {
        format!(
            "out[0] = power_value_and_grad({gradient}1u, 3u).value;
            out[1] = power_value({x}2u, 3u);
            out[2] = power_value_and_grad({gradient}1u, 2000u).value;"
        )
    };
    let (wgsl, cuda) = (call("", ""), call("buffer0, 2, ", "buffer0, buffer1, 2, "));
    let buffers = &[(&[0.5, 4.0][..], false), (&[0.0; 2], true)];
    let pasted = Pasted { sources: texts([power::wgsl(), power::cuda()]), calls: [&wgsl, &cuda], buffers };
    pasted.gives(3, &[0.5, f32::NAN, f32::NAN, 3.0, 0.125]);
}

#[test]
fn an_expression_keeps_any_name_as_a_name() {
    let names = ["x */ y\n#error", "fn", "__x", "θ"];
    let [a, b, c, d] = names.map(|name| Value::variable(name, 0.0f64));
    let formula = a.pow(Value::constant(3)) * b + c / d;
    let call = "out[0] = expression_value_and_grad(-2.0f, 5.0f, 1.0f, 4.0f).dx_y_error; out[1] = expression_value(-2.0f, 5.0f, 1.0f, 4.0f);";
    Pasted { sources: texts([formula.to_wgsl(), formula.to_cuda()]), calls: [call; 2], buffers: &[] }
        .gives(2, &[60.0, -39.75]);

    let written = expr! {
        let x = 2.0;
        x ** 2
    };
    assert_eq!(written.to_wgsl(), written.graph().to_wgsl());
    assert!(written.to_cuda().unwrap().as_str().contains("double expression_value(double x)"));
}

#[test]
fn a_kernel_has_a_complete_module() {
    let sources = texts([crate::calls::spring::wgsl(), crate::calls::spring::cuda()]);
    for entry in ["spring_map", "spring_sum_and_grad", "spring_map_vjp"] {
        assert!(sources.iter().all(|source| source.contains(&format!(" {entry}("))));
        for device in gpus() {
            // SAFETY: nothing is run.
            let driver = unsafe { driver_of(&device) }.unwrap();
            let writes: Vec<bool> = sources[0]
                .lines()
                .filter(|line| line.starts_with("@group"))
                .map(|line| line.contains("write"))
                .collect();
            driver.compile(&sources[usize::from(driver.language() == Language::Cuda)], entry, &writes).unwrap();
        }
    }
}
