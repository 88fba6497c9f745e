//! The same workloads, written out on bare scalars.

use paladium::differentiable;

#[differentiable]
pub fn potential(atoms: &[[f64; 3]]) -> f64 {
    let mut total = 0.0;
    for i in 0..atoms.len() {
        for j in 0..i {
            let (x, y, z) = (atoms[i][0] - atoms[j][0], atoms[i][1] - atoms[j][1], atoms[i][2] - atoms[j][2]);
            total -= 1.0 / (x * x + y * y + z * z + 0.01).sqrt();
        }
    }
    total
}

#[differentiable]
pub fn area(vertices: &[[f64; 3]], faces: &[[usize; 3]]) -> f64 {
    let mut total = 0.0;
    for &[a, b, c] in faces {
        let ([ax, ay, az], [bx, by, bz], [cx, cy, cz]) = (vertices[a], vertices[b], vertices[c]);
        let ((ux, uy, uz), (vx, vy, vz)) = ((bx - ax, by - ay, bz - az), (cx - ax, cy - ay, cz - az));
        let (x, y, z) = (uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx);
        total += 0.5 * (x * x + y * y + z * z).sqrt();
    }
    total
}

#[differentiable]
pub fn miss(position: [f64; 3], velocity: [f64; 3], spin: [f64; 3], steps: usize) -> f64 {
    let ([mut x, mut y, mut z], [mut vx, mut vy, mut vz], [sx, sy, sz]) = (position, velocity, spin);
    for _ in 0..steps {
        let drag = -0.02 * (vx * vx + vy * vy + vz * vz).sqrt();
        let ax = 0.0 + vx * drag + (sy * vz - sz * vy);
        let ay = 0.0 + vy * drag + (sz * vx - sx * vz);
        let az = -9.8 + vz * drag + (sx * vy - sy * vx);
        vx += ax * 1e-4;
        vy += ay * 1e-4;
        vz += az * 1e-4;
        x += vx * 1e-4;
        y += vy * 1e-4;
        z += vz * 1e-4;
    }
    let (x, y, z) = (x - 10.0, y - 0.0, z - 3.0);
    (x * x + y * y + z * z).sqrt()
}
