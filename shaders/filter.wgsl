// The weights of a filter, and their sum down the columns.
//
// An invocation makes four consecutive results, which share the samples that they read. So the
// weights come as blocks: for each of the four results, the weights of four samples.

// Whether every filter of the pass is a convolution.
override ONLY_CONVOLVES: bool;

// The kinds of filter, as `Filter` and `Kernel` in plan/filter.rs define them.
const CONVOLUTION = 0u;
const GAUSSIAN = 1u;
const BOX = 2u;
const BLOCKS = 3u;

// The samples that four results read.
struct Window {
    first: i32,
    blocks: u32,
    // Counted from `first`.
    centres: vec4f,
    radii: vec4f,
}

fn window_of(f: Filter, first_result: i32, result_length: i32, source_length: i32) -> Window {
    if ONLY_CONVOLVES || f.kind == CONVOLUTION {
        return Window(first_result + f.origin, f.blocks, vec4f(), vec4f());
    }
    let numerators = min(first_result + LANES, vec4(result_length - 1)) * f.step + f.origin;
    var window: Window;
    if f.kind == BLOCKS {
        let starts = numerators / f.denominator;
        let ends = max(starts + 1, min((numerators + f.step) / f.denominator, vec4(source_length)));
        window.first = starts.x;
        window.centres = vec4f(starts + ends - 1 - 2 * starts.x) / 2;
        window.radii = vec4f(ends - starts + 1) / 2;
    } else {
        window.first = i32(ceil(f32(numerators.x) / f32(f.denominator) - f.radius));
        // Subtracting in integers keeps the centres precise far along a row.
        window.centres = vec4f(numerators - window.first * f.denominator) / f32(f.denominator);
        window.radii = vec4(f.radius);
    }
    window.blocks = u32(window.centres.w + window.radii.w) / 4 + 1;
    return window;
}

// Unless they are a convolution's, they have yet to be divided by their total.
fn weights_of(f: Filter, window: Window, block: u32) -> mat4x4f {
    if ONLY_CONVOLVES || f.kind == CONVOLUTION {
        let before = bitcast<vec4f>(params.entries[f.weights + block]);
        let own = bitcast<vec4f>(params.entries[f.weights + block + 1]);
        return mat4x4(own, vec4(before.w, own.xyz), vec4(before.zw, own.xy), vec4(before.yzw, own.x));
    }
    let at = f32(4 * block) + vec4f(LANES);
    let d = mat4x4(at - window.centres.x, at - window.centres.y, at - window.centres.z, at - window.centres.w);
    if f.kind == GAUSSIAN {
        let e = f.exponent * d;
        return mat4x4(exp2(e[0] * d[0]), exp2(e[1] * d[1]), exp2(e[2] * d[2]), exp2(e[3] * d[3]));
    }
    let r = window.radii;
    return mat4x4(saturate(r.x - abs(d[0])), saturate(r.y - abs(d[1])), saturate(r.z - abs(d[2])), saturate(r.w - abs(d[3])));
}

// Four results, and the total weight that went into each.
struct Sums {
    values: mat4x4f,
    totals: vec4f,
}

fn accumulate(sums: Sums, samples: mat4x4f, weights: mat4x4f) -> Sums {
    var v = sums.values;
    for (var i = 0; i < 4; i++) {
        v = mat4x4(
            fma(samples[i], vec4(weights[0][i]), v[0]),
            fma(samples[i], vec4(weights[1][i]), v[1]),
            fma(samples[i], vec4(weights[2][i]), v[2]),
            fma(samples[i], vec4(weights[3][i]), v[3]),
        );
    }
    return Sums(v, sums.totals + vec4(1.0) * weights);
}

fn normalised(sums: Sums) -> mat4x4f {
    if ONLY_CONVOLVES {
        return sums.values;
    }
    let scale = 1 / sums.totals;
    return mat4x4(sums.values[0] * scale.x, sums.values[1] * scale.y, sums.values[2] * scale.z, sums.values[3] * scale.w);
}

fn load_rows(index: u32, quad: i32, y: vec4i) -> Block {
    return Block(
        load_interleaved(index, vec2(quad, y.x)),
        load_interleaved(index, vec2(quad, y.y)),
        load_interleaved(index, vec2(quad, y.z)),
        load_interleaved(index, vec2(quad, y.w)),
    );
}

// The sums of the samples, and of their own weights if they have any.
struct Terms {
    samples: Sums,
    weights: Sums,
}

// For four rows of the result from `corner` down, the sums over an interleaved quad of the source.
// It takes every `stride`th block of the window, from block `start` on.
fn sum_down(index: u32, corner: vec2i, start: u32, stride: u32) -> Terms {
    let channel = params.channels[index];
    let window = window_of(channel.down, corner.y, channel.size.y, channel.source_size.y);
    var terms: Terms;
    for (var block = start; block < window.blocks; block += stride) {
        let y = mirror(window.first + 4 * i32(block) + LANES, channel.source_size.y);
        let kernel = weights_of(channel.down, window, block);
        if IS_WEIGHTED {
            let rows = load_weighted(index, corner.x, y);
            terms = Terms(accumulate(terms.samples, rows.samples, kernel), accumulate(terms.weights, rows.weights, kernel));
        } else {
            terms.samples = accumulate(terms.samples, load_rows(index, corner.x, y), kernel);
        }
    }
    return terms;
}
