// Loads samples that are multiplied by weights of their own, and those weights.
//
// A frame's weights come from the mask. An image has them in further layers.

struct Weighted {
    samples: Block,
    weights: Block,
}

fn weight_layer(index: u32) -> u32 {
    return params.first_weight_layer + index;
}

// A quad of one channel, in each of the rows `y`.
fn load_weighted(index: u32, quad: i32, y: vec4i) -> Weighted {
    if !READS_FRAME {
        return Weighted(load_rows(index, quad, y), load_rows(weight_layer(index), quad, y));
    }
    let x = min(4 * quad + LANES, vec4(params.components[index].size.x - 1));
    let samples = Block(gather_frame(index, x, y.x), gather_frame(index, x, y.y), gather_frame(index, x, y.z), gather_frame(index, x, y.w));
    let opacity = opacity_at(index, 4 * quad, y);
    let weights = opacity + params.least_weight * (splat(1) - opacity);
    return Weighted(product(samples, weights), weights);
}
