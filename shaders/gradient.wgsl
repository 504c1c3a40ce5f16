// The response to the Sobel gradient of a weighted sum of the source's channels.

// `Response` in plan/step.rs.
const MAGNITUDE = 0u;
const THRESHOLD = 1u;
const DIRECTED = 2u;

// One row under both horizontal kernels: [−1 0 1], and then [1 2 1].
fn slope_and_smoothed(index: u32, left_columns: vec4i, right_columns: vec4i, y: i32) -> mat2x4f {
    let left = gather_source(index, left_columns, y);
    let right = vec4(left.zw, gather_source(index, right_columns, y).zw);
    return mat2x4(right - left, left + 2 * vec4(left.yzw, right.z) + right);
}

fn respond(above: mat2x4f, centre: mat2x4f, below: mat2x4f) -> vec4f {
    let gx = above[0] + 2 * centre[0] + below[0];
    let gy = below[1] - above[1];
    let sum = abs(gx) + abs(gy);
    if params.response == THRESHOLD {
        return vec4f(sum >= vec4(params.gain_or_level));
    }
    if params.response == DIRECTED {
        // These say that the angle from an axis is under 22.5°, exactly for whole numbers.
        let is_across = 2 * gx * gx > sum * sum;
        let is_down = 2 * gy * gy > sum * sum;
        let direction = select(2 + vec4u(gx * gy < vec4(0.0)), vec4u(is_down), is_across | is_down);
        return bitcast<vec4f>((bitcast<vec4u>(gx * gx + gy * gy) & vec4(~3u)) | direction);
    }
    return min(params.gain_or_level * sqrt(gx * gx + gy * gy), vec4(1.0));
}

// An entry is a channel of the source and its weight.
fn response_at(channel: Channel, corner: vec2i) -> Block {
    let size = channel.source_size;
    let left = mirror(corner.x - 1 + LANES, size.x);
    let right = mirror(corner.x + 1 + LANES, size.x);
    let upper = mirror(corner.y - 1 + LANES, size.y);
    let lower = mirror(corner.y + 1 + LANES, size.y);
    var rows: array<mat2x4f, 6>;
    for (var at = channel.taps.x; at < channel.taps.y; at++) {
        let index = params.entries[at].x;
        let weight = bitcast<f32>(params.entries[at].y);
        rows[0] += weight * slope_and_smoothed(index, left, right, upper.x);
        rows[1] += weight * slope_and_smoothed(index, left, right, upper.y);
        rows[2] += weight * slope_and_smoothed(index, left, right, upper.z);
        rows[3] += weight * slope_and_smoothed(index, left, right, upper.w);
        rows[4] += weight * slope_and_smoothed(index, left, right, lower.z);
        rows[5] += weight * slope_and_smoothed(index, left, right, lower.w);
    }
    return Block(
        respond(rows[0], rows[1], rows[2]),
        respond(rows[1], rows[2], rows[3]),
        respond(rows[2], rows[3], rows[4]),
        respond(rows[3], rows[4], rows[5]),
    );
}

// Takes the four samples of one `part` of a row to their means among four samples `pitch` times as
// far apart. A pitch is 1 or 2.
fn averaging(pitch: i32, part: i32) -> mat4x4f {
    let results = (4 * part + LANES) >> vec4(u32(pitch - 1));
    let shares = mat4x4(vec4f(results == vec4(0)), vec4f(results == vec4(1)), vec4f(results == vec4(2)), vec4f(results == vec4(3)));
    return shares * (1 / f32(pitch));
}

// A subsampled channel gets the mean over the pixels of each sample.
fn mean_response(index: u32, corner: vec2i) -> Block {
    let pitch = params.components[index].subsampling;
    var mean = Block();
    for (var part = 0; part < pitch.x * pitch.y; part++) {
        let place = vec2(part & (pitch.x - 1), part >> u32(pitch.x - 1));
        let response = response_at(params.channels[index], corner * pitch + 4 * place);
        if pitch.x == 1 {
            return response;
        }
        mean += transpose(averaging(pitch.x, place.x)) * response * averaging(pitch.y, place.y);
    }
    return mean;
}
