// `disc` and its derivative, written by Paladium.

struct Vec2 {
    x: f32,
    y: f32,
}

struct disc_Trace {
    value: f32,
    dp: Vec2,
    dradius: f32,
}

fn disc_magnitude(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }

// `x + 0.0`, which a driver would take for `x`.
fn disc_add_zero(x: f32) -> f32 { return select(x, 0.0, disc_magnitude(x) == 0u); }

// The chain rule's product, in which a zero beats an infinity.
fn disc_chain(a: f32, b: f32) -> f32 {
    return select(a * b, 0.0, disc_magnitude(a) == 0u || disc_magnitude(b) == 0u);
}

fn disc_value(p: Vec2, radius: f32) -> f32 {
    var out: f32;
    let x = p.x + -1.0f;
    let y = disc_add_zero(p.y);
    let distance = sqrt(x * x + y * y);
    let t = distance - radius;
    out = t;
    return out;
}

fn disc_value_and_grad(p: Vec2, radius: f32) -> disc_Trace {
    var out: disc_Trace;
    let x = p.x + -1.0f;
    let y = disc_add_zero(p.y);
    let distance = sqrt(x * x + y * y);
    let t = distance - radius;
    out.value = t;
    let t2 = 0.5f / disc_add_zero(distance);
    let dp_y = disc_chain(t2, 2.0f * y);
    let dp_x = disc_chain(t2, 2.0f * x);
    out.dp.x = dp_x;
    out.dp.y = dp_y;
    out.dradius = -1.0f;
    return out;
}
