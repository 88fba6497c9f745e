//! Trees of descent, and epidemics.

use paladium::prelude::*;

enum Tree {
    Leaf(&'static [u8]),
    Fork(Vec<(usize, Tree)>),
}

#[differentiable(wrt(lengths))]
fn partials(tree: &Tree, site: usize, lengths: &[f64]) -> [f64; 4] {
    match tree {
        Tree::Leaf(sequence) => b"ACGT".map(|base| if base == sequence[site] { 1.0 } else { 0.0 }),
        Tree::Fork(children) => {
            let mut product = [1.0; 4];
            for (branch, child) in children {
                let below = partials(child, site, lengths);
                let decay = (-4.0 / 3.0 * lengths[*branch]).exp();
                let mean = below.iter().sum::<f64>() / 4.0;
                product.iter_mut().zip(below).for_each(|(p, b)| *p *= decay * b + (1.0 - decay) * mean);
            }
            product
        }
    }
}

#[test]
fn the_likelihood_of_a_phylogeny() {
    fn tree() -> Tree {
        let pair = |first, a, b| Tree::Fork(vec![(first, Tree::Leaf(a)), (first + 1, Tree::Leaf(b))]);
        Tree::Fork(vec![(0, pair(2, b"ACG", b"ACT")), (1, pair(4, b"GCG", b"AAG"))])
    }

    #[differentiable]
    fn likelihood(log_lengths: &[f64]) -> f64 {
        let lengths = log_lengths.iter().copied().map(f64::exp).collect::<Vec<_>>();
        let tree = tree();
        (0..3).map(|site| partials(&tree, site, &lengths).into_iter().map(|p| 0.25 * p).sum::<f64>().ln()).sum()
    }
    agrees!(likelihood);
}

#[differentiable]
fn daily(cumulative: &[f64]) -> impl Iterator<Item = f64> + '_ {
    cumulative.windows(2).map(|pair| pair[1] - pair[0])
}

#[differentiable]
fn poisson(rates: impl Iterator<Item = f64>, counts: &[u32]) -> f64 {
    rates.zip(counts).map(|(rate, &count)| count as f64 * rate.ln() - rate).sum()
}

const CONTACTS: [[f64; 2]; 2] = [[3.0, 1.0], [1.0, 2.0]];

#[differentiable]
fn fit_to_cases(x: &[f64]) -> f64 {
    let logistic = |z: f64| 1.0 / (1.0 + (-z).exp());
    let (beta, gamma) = (0.2 * logistic(x[0]), logistic(x[1]));
    let mut infected = [x[2], x[3]].map(|z| 0.05 * logistic(z));
    let mut susceptible = infected.map(|i| 1.0 - i);
    let mut cases = vec![0.0];
    for day in 0..5 {
        let caution = match day {
            0..=2 => 1.0,
            _ => logistic(x[4]),
        };
        let force = CONTACTS.map(|row| beta * caution * row.iter().zip(&infected).map(|(c, i)| c * i).sum::<f64>());
        let mut total = *cases.last().unwrap();
        for ((s, i), force) in susceptible.iter_mut().zip(&mut infected).zip(force) {
            let new = -*s * (-force).exp_m1();
            (*s, *i) = (*s - new, *i + new - gamma * *i);
            total += 100.0 * logistic(x[5]) * new;
        }
        cases.push(total);
    }
    poisson(daily(&cases), &[1, 2, 2, 1, 0])
}

#[test]
fn an_epidemic_in_two_age_groups() {
    agrees!(fit_to_cases);
}
