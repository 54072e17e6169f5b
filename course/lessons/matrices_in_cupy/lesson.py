"""Matrices in CuPy: types, orders, views and the shared B again, from Python."""

from course.authoring import Exercise, Lesson

from . import cases, mistakes

SCALAR = Exercise(
    "cupy-scalar",
    "Pass a number to a raw kernel",
    "def multiply(a, b, alpha)",
    cases.scalar_cases,
    [
        mistakes.SCALAR_AS_ARRAY,
        mistakes.WRONG_SCALAR,
        mistakes.ARGUMENT_COUNT,
        mistakes.ALPHA_LOST,
        mistakes.ON_THE_HOST,
        mistakes.KERNEL_NOT_USED,
        mistakes.EXTRA_ARRAY,
    ],
    [
        "How many bytes does the kernel read for `alpha`? How many does Python's number have?",
        "The worked example mended a `double` parameter. Which NumPy type matches a C++ `float`?",
    ],
    "A NumPy scalar has a fixed type, so you decide which bytes are sent. Many programmers wrap every "
    "number in this way, the sizes too.",
)

PROMOTION = Exercise(
    "cupy-promotion",
    "Keep a calculation in floats",
    "def covariance(x)",
    cases.promotion_cases,
    [mistakes.STILL_DOUBLES, mistakes.ONE_MEAN, mistakes.ON_THE_HOST, mistakes.CONVERTED_LATE],
    [
        "What are `mean.dtype` and `scaled.dtype`? An answer may print, and the verdict shows it.",
        "`x` holds floats. Which other operands are there, and what is the type of each?",
        "One array is made with no `dtype`. One number comes from a NumPy function, and so is not a "
        "plain Python number.",
    ],
    "Nothing warns you of a promotion, since the numbers are right. It shows only as memory and time, "
    "or as garbage when the array reaches a raw kernel.",
    points=2,
)

ORDER = Exercise(
    "cupy-order",
    "Make any array fit a kernel",
    "def multiply(a, b)",
    cases.order_cases,
    [
        mistakes.WRONG_DTYPE,
        mistakes.MADE_COLUMN_MAJOR,
        mistakes.NOT_ROW_MAJOR,
        mistakes.ON_THE_HOST,
        mistakes.KERNEL_NOT_USED,
        mistakes.NEEDLESS_COPY,
    ],
    [
        "What two things does the kernel assume about the memory of `a` and of `b`?",
        "Which calls in the table give a row-major array? Which of those copy only when they must?",
        "Look for a call that takes a `dtype` as well, so that one copy changes both things.",
    ],
    "Start every wrapper of a raw kernel like this. It costs nothing when the arrays are fit already. "
    "It does not suit an output, since the kernel would then write to the copy.",
    points=2,
)

VIEWS = Exercise(
    "cupy-views",
    "Give a kernel the leading dimensions of views",
    "def multiply_into(a, b, c)",
    cases.view_cases,
    [
        mistakes.STRIDE_AS_FLOAT,
        mistakes.STRIDE_IN_BYTES,
        mistakes.ROWS_COLLIDE,
        mistakes.WIDTH_FOR_LD,
        mistakes.OTHER_LD,
        mistakes.ON_THE_HOST,
        mistakes.KERNEL_NOT_USED,
        mistakes.EXTRA_ARRAY,
    ],
    [
        "How far is it from one row of a block to the next? Which attribute of the view knows that?",
        "In which unit are the strides, and in which does the kernel count?",
        "An array's `itemsize` is the number of bytes in one element. The result must be a whole number.",
    ],
    "A view is an address, a shape and strides. That is just what cuBLAS asks for as a pointer, sizes "
    "and a leading dimension.",
    points=2,
)

COPIES = Exercise(
    "cupy-copies",
    "Take the copies out of a loop",
    "def settle(a, x, steps)",
    cases.copy_cases,
    [
        mistakes.NEVER_UPLOADED,
        mistakes.SCALED_TOO_LATE,
        mistakes.UPLOADED_AGAIN,
        mistakes.ON_THE_HOST,
    ],
    [
        "Which calls in the loop copy between host and device? There is one in each direction.",
        "Does `a` change from step to step? Does the host ever need to know the largest element?",
        "A device array with no axes can be an operand, just as a number can.",
    ],
    "Now the host only queues work, and never waits inside the loop. Upload once, compute for as long "
    "as you can, and download once.",
    points=2,
)

GEMM = Exercise(
    "cupy-gemm",
    "Update a matrix in place with one gemm",
    "def update(w, x, e, rate)",
    cases.gemm_cases,
    mistakes.GEMM,
    [
        "Write the update in the form alpha op(A) op(B) + beta C. Which array is C?",
        "What must `alpha` be, for the product to be subtracted? And `beta`, for `w` to be kept?",
        "Only one operand is transposed. Without `out`, gemm makes a new array.",
    ],
    "One call does what took three operations and two temporary arrays. This is why gemm has an alpha "
    "and a beta.",
    points=2,
)

FOLD = Exercise(
    "cupy-fold",
    "Fold a batch whose shared matrix is on the left",
    "def apply_to_all(b, a)",
    cases.fold_cases,
    [mistakes.ON_THE_HOST, *mistakes.FOLD],
    [
        "Which view of `a` is row-major? Print the strides of `a` with its last two axes exchanged.",
        "The transpose of B A is Aᵀ Bᵀ. On which side is the shared matrix then?",
        "Fold the transposed entries as in the worked example, and multiply. The result holds the "
        "transposes of the entries that you want, one below another.",
    ],
    "Row-major entries fold when the shared matrix is on the right, and column-major entries when it is "
    "on the left. The transposes and reshapes only change strides, so they launch nothing.",
    points=3,
)

KERNEL = Exercise(
    "cupy-kernel",
    "Write a kernel for a batch with any strides",
    "def multiply_batch(a, b)",
    cases.kernel_cases,
    [
        mistakes.ARGUMENT_COUNT,
        mistakes.STRIDE_AS_FLOAT,
        mistakes.EMPTY_GRID,
        mistakes.STRIDES_IGNORED,
        mistakes.ONE_STRIDE_ASSUMED,
        mistakes.NO_GUARD,
        mistakes.OUTSIDE_B,
        mistakes.OUTSIDE_C,
        mistakes.STRIDE_IN_BYTES,
        mistakes.ENTRIES_COLLIDE,
        mistakes.NOT_ALL_WRITTEN,
        mistakes.ON_THE_HOST,
        mistakes.KERNEL_NOT_USED,
        mistakes.EXTRA_ARRAY,
        mistakes.FIXED_GRID,
    ],
    [
        "What must the kernel know, besides the three addresses? Count the sizes and the strides.",
        "Number the elements of `c` in row-major order, and give each thread one. How do `/` and `%` "
        "turn that number into an entry, a row and a column?",
        "The sum runs along a row of an entry of `a`, and down a column of `b`. Only the index of `a` "
        "needs strides: each of its three indices is multiplied by its own.",
    ],
    "CuPy's element-wise kernels work like this, which is why they take any view. The layout still "
    "decides the speed, since it decides which loads coalesce.",
    points=4,
)

LESSON = Lesson(
    "11-matrices-in-cupy",
    "Matrices in CuPy",
    [SCALAR, PROMOTION, ORDER, VIEWS, COPIES, GEMM, FOLD, KERNEL],
    taken_at=6.5,
)
