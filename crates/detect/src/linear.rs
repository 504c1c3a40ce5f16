//! Solves the small systems of least squares.

/// The x for which `matrix` · x = `values`. The matrix must be symmetric and positive definite,
/// which needs no pivoting.
#[inline(always)]
pub fn solve<const N: usize>(mut matrix: [[f32; N]; N], mut values: [f32; N]) -> [f32; N] {
    for pivot in 0..N {
        let pivot_row = matrix[pivot];
        for row in (0..N).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / pivot_row[pivot];
            for (entry, above) in matrix[row].iter_mut().zip(pivot_row) {
                *entry -= factor * above;
            }
            values[row] -= factor * values[pivot];
        }
    }
    std::array::from_fn(|row| values[row] / matrix[row][row])
}
