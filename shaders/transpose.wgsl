// Put in front of the shaders that work down the columns and swap the axes of their `result`.

// Stores four rows of texel column `column`, from `first_row` down.
fn store_transposed(channel: u32, column: u32, first_row: u32, rows: mat4x4f) {
    let columns = transpose(rows);
    let corner = vec2(first_row / 4, column * 4);
    textureStore(result, corner, channel, columns[0]);
    textureStore(result, corner + vec2(0, 1), channel, columns[1]);
    textureStore(result, corner + vec2(0, 2), channel, columns[2]);
    textureStore(result, corner + vec2(0, 3), channel, columns[3]);
}
