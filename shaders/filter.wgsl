// Applies any linear filter down the columns of an image, and stores the result transposed:
// run twice, it has filtered both axes.
//
// An invocation makes four rows of one texel column. They share the source rows they read, and
// the weights come as 4×4 blocks with the mirrored borders already folded in, so the loop is
// only a matrix product.

struct Channel {
    // The size of the source.
    size: vec2u,
    result_rows: u32,
    // Where the channel's bands start in `table`.
    bands: u32,
}

struct Filter {
    channels: array<Channel, 4>,
    // A band, for every four result rows: (first source row, blocks, start of its weights, 0).
    // A block of weights: for each of the four result rows, the weights of four source rows.
    table: array<vec4u>,
}

@group(0) @binding(0) var<storage> params: Filter;
@group(0) @binding(1) var source: Image;
@group(0) @binding(2) var result: Target;

fn weights_at(index: u32) -> vec4f {
    return bitcast<vec4f>(params.table[index]);
}

@compute @workgroup_size(TILE.x, TILE.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let channel = params.channels[id.z];
    if id.x * 4 >= channel.size.x || id.y * 4 >= channel.result_rows {
        return;
    }
    let band = params.table[channel.bands + id.y];
    var sum = mat4x4f();
    for (var block = 0u; block < band.y; block++) {
        // The last block may reach past the image, with weights of zero.
        let y = min(band.x + 4 * block + vec4(0u, 1, 2, 3), vec4(channel.size.y - 1));
        let rows = mat4x4(
            textureLoad(source, vec2(id.x, y[0]), id.z, 0),
            textureLoad(source, vec2(id.x, y[1]), id.z, 0),
            textureLoad(source, vec2(id.x, y[2]), id.z, 0),
            textureLoad(source, vec2(id.x, y[3]), id.z, 0),
        );
        let at = band.z + 4 * block;
        sum += rows * mat4x4(weights_at(at), weights_at(at + 1), weights_at(at + 2), weights_at(at + 3));
    }
    store_transposed(id.z, id.x, id.y * 4, sum);
}
