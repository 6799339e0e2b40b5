//! Lays a directed graph out in layers, after Sugiyama, Tagawa and Toda.

const GAP: f64 = 18.0;
const LAYER_GAP: f64 = 16.0;
const SWEEPS: usize = 8;

/// A width and a height, or a position.
pub type Pair = (f64, f64);

pub struct Placement {
    /// The centre of each vertex, and then of each bend.
    pub centres: Vec<Pair>,
    /// For each arc, what it passes from top to bottom, and whether it points upwards. Its label is at the second.
    pub routes: Vec<(Vec<usize>, bool)>,
    pub sizes: Vec<Pair>,
    pub size: Pair,
}

/// Places vertices of these sizes, and arcs between different vertices with labels of these sizes.
pub fn place(mut sizes: Vec<Pair>, arcs: &[(usize, usize, Pair)]) -> Placement {
    let order = depth_first_order(sizes.len(), arcs);
    let mut position = vec![0; sizes.len()];
    order.iter().enumerate().for_each(|(at, vertex)| position[*vertex] = at);
    let downwards = |(from, to, _): &(usize, usize, Pair)| {
        if position[*from] < position[*to] { (*from, *to) } else { (*to, *from) }
    };
    // Vertices are on the even layers, so that each arc has a bend for its label.
    let mut layer = vec![0; sizes.len()];
    let mut sorted: Vec<_> = arcs.iter().map(downwards).collect();
    sorted.sort_by_key(|it| position[it.0]);
    sorted.iter().for_each(|&(top, bottom)| layer[bottom] = layer[bottom].max(layer[top] + 2));
    let mut routes = Vec::new();
    for arc in arcs {
        let (top, bottom) = downwards(arc);
        let mut route = vec![top];
        for at in layer[top] + 1..layer[bottom] {
            route.push(sizes.len());
            sizes.push(if route.len() == 2 { arc.2 } else { (0.0, 0.0) });
            layer.push(at);
        }
        route.push(bottom);
        routes.push((route, top != arc.0));
    }
    let mut layers = vec![Vec::new(); layer.iter().max().map_or(0, |it| it + 1)];
    layer.iter().enumerate().for_each(|(vertex, at)| layers[*at].push(vertex));
    let mut neighbours = vec![[Vec::new(), Vec::new()]; sizes.len()];
    for pair in routes.iter().flat_map(|it| it.0.windows(2)) {
        neighbours[pair[1]][0].push(pair[0]);
        neighbours[pair[0]][1].push(pair[1]);
    }
    let mut x = vec![0.0; sizes.len()];
    for sweep in 0..=SWEEPS {
        let (side, count) = (sweep % 2, layers.len());
        for at in (0..count).map(|at| if side == 0 { at } else { count - 1 - at }) {
            let mean = |all: &[usize]| {
                (!all.is_empty()).then(|| all.iter().map(|it| x[*it]).sum::<f64>() / all.len() as f64)
            };
            let mut wanted: Vec<_> =
                layers[at].iter().map(|it| (mean(&neighbours[*it][side]).unwrap_or(x[*it]), *it)).collect();
            wanted.sort_by(|a, b| a.0.total_cmp(&b.0));
            layers[at] = wanted.iter().map(|it| it.1).collect();
            spread(&wanted, &sizes, &mut x);
        }
    }
    let edges = x.iter().zip(&sizes).map(|(x, size)| (x - size.0 / 2.0, x + size.0 / 2.0));
    let (left, right) = edges.reduce(|all, it| (all.0.min(it.0), all.1.max(it.1))).unwrap_or_default();
    let (mut centres, mut top) = (vec![(0.0, 0.0); sizes.len()], 0.0);
    for members in &layers {
        let height = members.iter().map(|it| sizes[*it].1).fold(0.0, f64::max);
        members.iter().for_each(|it| centres[*it] = (x[*it] - left, top + height / 2.0));
        top += height + LAYER_GAP;
    }
    Placement { centres, routes, sizes, size: (right - left, top) }
}

/// The reverse of the order in which a search from each vertex in turn finishes: only arcs that close a cycle go back.
fn depth_first_order(count: usize, arcs: &[(usize, usize, Pair)]) -> Vec<usize> {
    let mut next = vec![Vec::new(); count];
    arcs.iter().rev().for_each(|it| next[it.0].push(it.1));
    let (mut seen, mut order) = (vec![false; count], Vec::new());
    for start in 0..count {
        let mut stack = Vec::from_iter((!std::mem::replace(&mut seen[start], true)).then_some(start));
        while let Some(&at) = stack.last() {
            match next[at].pop() {
                Some(to) => stack.extend((!std::mem::replace(&mut seen[to], true)).then_some(to)),
                None => order.extend(stack.pop()),
            }
        }
    }
    order.reverse();
    order
}

/// Puts the members of a layer as near as can be to where they are wanted, by pooling those that collide.
fn spread(wanted: &[(f64, usize)], sizes: &[Pair], x: &mut [f64]) {
    let mut room = 0.0;
    let offset = |(_, it): &(f64, usize)| {
        room += sizes[*it].0 + GAP;
        room - (sizes[*it].0 + GAP) / 2.0
    };
    let offsets: Vec<f64> = wanted.iter().map(offset).collect();
    let mut pools: Vec<(f64, usize)> = Vec::new();
    for ((target, _), offset) in wanted.iter().zip(&offsets) {
        let mut pool = (target - offset, 1);
        while let Some(last) = pools.pop_if(|last| last.0 / last.1 as f64 > pool.0 / pool.1 as f64) {
            pool = (pool.0 + last.0, pool.1 + last.1);
        }
        pools.push(pool);
    }
    let shifts = pools.iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / *count as f64, *count));
    wanted
        .iter()
        .zip(offsets)
        .zip(shifts)
        .for_each(|(((_, vertex), offset), shift)| x[*vertex] = offset + shift);
}
