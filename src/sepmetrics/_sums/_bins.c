/* W_1 on a line in linear time: the area between two CDFs F and G, with few of the rows sorted.
 *
 * The line is cut into equal bins, and the two at its ends have no outer edge. Where F - G enters
 * a bin too far from 0 for that bin's mass to turn its sign, the area is linear in the points.
 * The other bins are open: their points are handed back, for the caller to sort.
 */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define MAX_BINS 65536 /* a bin's number fits in 16 bits */
#define PROBED 512     /* rows of each sample that set the range */
#define GROUP 8        /* rows that are counted together */
#define INLINE static inline __attribute__((always_inline))

/* The mass in a bin, and the sum of mass times place within it. Places are in bin widths. */
typedef double Totals __attribute__((vector_size(16)));

typedef struct {
    const void *values;
    const double *weights; /* NULL if they are equal */
    Py_ssize_t n;
    double unit; /* signed, and such that equal weights stay whole numbers */
    uint16_t *bins;
    Totals *totals;
} Side;

typedef struct {
    double origin, scale;
    int count, single;
} Grid;

/* Marks on the line, at each of which F - G jumps. */
typedef struct {
    double *places, *jumps;
    Py_ssize_t size, room;
} Marks;

INLINE double value(const void *values, int single, Py_ssize_t i) {
    return single ? ((const float *)values)[i] : ((const double *)values)[i];
}

/* From the second lowest to the second highest of some rows, so that one far row cannot set it. */
static int set_range(Grid *grid, const Side sides[2]) {
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (const Side *side = sides; side < sides + 2; side++)
        for (Py_ssize_t i = 0; i < side->n; i += 1 + side->n / PROBED) {
            const double v = value(side->values, grid->single, i);
            if (v < low[1]) low[1] = fmax(v, low[0]), low[0] = fmin(v, low[0]);
            if (v > high[1]) high[1] = fmin(v, high[0]), high[0] = fmax(v, high[0]);
        }
    grid->scale = (grid->count - 2) / (high[1] - low[1]);
    grid->origin = low[1] - 1 / grid->scale;
    return grid->scale > 0 && isfinite(grid->scale) && isfinite(grid->origin);
}

/* A group's bins are all found before any is stored to. Many processors hold a load until the
 * address of each earlier store is known, which would take the rows one at a time. */
INLINE void count_group(const Side side, const Grid grid, int single, int weighted, Py_ssize_t first,
                        int size) {
    const double last = grid.count - 1;
    double places[GROUP];
    int bins[GROUP];
    for (int i = 0; i < size; i++) {
        places[i] = (value(side.values, single, first + i) - grid.origin) * grid.scale;
        const double from_first = places[i] > 0 ? places[i] : 0; /* also for a NaN */
        bins[i] = from_first < last ? from_first : last;
    }
    for (int i = 0; i < size; i++) {
        side.bins[first + i] = bins[i];
        const double mass = weighted ? side.weights[first + i] : 1;
        side.totals[bins[i]] += (Totals){1, places[i] - bins[i]} * mass;
    }
}

/* It is inlined with constant flags, so that the loop has no branch. */
INLINE void count_as(const Side side, const Grid grid, int single, int weighted) {
    Py_ssize_t i = 0;
    for (; i + GROUP <= side.n; i += GROUP) count_group(side, grid, single, weighted, i, GROUP);
    for (; i < side.n; i++) count_group(side, grid, single, weighted, i, 1);
}

static void count(const Side *side, Grid grid) {
    if (side->weights) grid.single ? count_as(*side, grid, 1, 1) : count_as(*side, grid, 0, 1);
    else grid.single ? count_as(*side, grid, 1, 0) : count_as(*side, grid, 0, 0);
}

INLINE int mark(Marks *marks, double place, double jump) {
    if (marks->size == marks->room) return 0;
    marks->places[marks->size] = place, marks->jumps[marks->size++] = jump;
    return 1;
}

/* The area over the closed bins, or NaN if the marks of the open ones do not fit. */
static double closed_area(const Side sides[2], Grid grid, double mass, char *open, Marks *marks) {
    double area = 0, entering = 0, open_mass = 0;
    for (int bin = 0; bin < grid.count; bin++) {
        const Totals up = sides[0].totals[bin] * sides[0].unit, down = sides[1].totals[bin] * sides[1].unit;
        const double leaving = bin + 1 < grid.count ? entering + up[0] + down[0] : 0;
        const int sign = entering + down[0] >= 0 ? 1 : entering + up[0] <= 0 ? -1 : 0;
        area += sign * (leaving - up[1] - down[1]);
        open[bin] = !sign, open_mass += sign ? 0 : up[0] - down[0];
        /* Two further marks carry F - G into an open bin, and out of it. */
        if (!sign && !(mark(marks, bin, entering) && mark(marks, bin + 1, -leaving))) return NAN;
        entering = leaving;
    }
    if (open_mass / (2 * mass) * (sides[0].n + sides[1].n) > marks->room) return NAN;
    for (const Side *side = sides; side < sides + 2; side++) {
        const Side own = *side;
        for (Py_ssize_t i = 0; i < own.n; i++) {
            if (__builtin_expect(!open[own.bins[i]], 1)) continue;
            const double place = (value(own.values, grid.single, i) - grid.origin) * grid.scale;
            if (!mark(marks, place, own.unit * (own.weights ? own.weights[i] : 1))) return NAN;
        }
    }
    return area;
}

static PyObject *area_of(Side sides[2], Grid grid, Marks marks) {
    const double mass = sides[0].weights ? 1 : (double)sides[0].n * sides[1].n;
    uint16_t *bins = malloc((sides[0].n + sides[1].n) * sizeof *bins);
    Totals *totals = calloc(2 * grid.count, sizeof *totals);
    char *open = malloc(grid.count);
    const int allocated = bins && totals && open;
    double area = NAN;
    Py_BEGIN_ALLOW_THREADS
    if (allocated && set_range(&grid, sides)) {
        for (int s = 0; s < 2; s++) {
            sides[s].bins = bins + s * sides[0].n, sides[s].totals = totals + s * grid.count;
            sides[s].unit = (s ? -1 : 1) * (sides[s].weights ? 1.0 : sides[1 - s].n);
            count(sides + s, grid);
        }
        area = closed_area(sides, grid, mass, open, &marks);
    }
    Py_END_ALLOW_THREADS
    free(bins), free(totals), free(open);
    return allocated ? Py_BuildValue("dnd", area, marks.size, 1 / mass / grid.scale) : PyErr_NoMemory();
}

static PyObject *closed_bins(PyObject *self, PyObject *arguments) {
    Py_buffer x, y, places, jumps, x_weights = {0}, y_weights = {0};
    int size, bins;
    if (!PyArg_ParseTuple(arguments, "y*y*iiw*w*|y*y*", &x, &y, &size, &bins, &places, &jumps,
                          &x_weights, &y_weights))
        return NULL;
    PyObject *result;
    if ((size == 4 || size == 8) && 2 < bins && bins <= MAX_BINS && x.len >= size && y.len >= size &&
        places.len == jumps.len &&
        (!x_weights.buf || (x_weights.len == x.len / size * 8 && y_weights.len == y.len / size * 8))) {
        Side sides[2] = {{x.buf, x_weights.buf, x.len / size}, {y.buf, y_weights.buf, y.len / size}};
        result = area_of(sides, (Grid){.count = bins, .single = size == 4},
                         (Marks){places.buf, jumps.buf, 0, places.len / 8});
    } else {
        result = PyErr_Format(PyExc_ValueError, "the sizes do not agree");
    }
    PyBuffer_Release(&x), PyBuffer_Release(&y), PyBuffer_Release(&places), PyBuffer_Release(&jumps);
    PyBuffer_Release(&x_weights), PyBuffer_Release(&y_weights);
    return result;
}

PyMODINIT_FUNC PyInit__bins(void) {
    static PyMethodDef methods[] = {
        {"closed_bins", closed_bins, METH_VARARGS,
         "Their area, the number of marks of the open bins, and the unit of both areas."},
        {NULL},
    };
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_bins", NULL, 0, methods};
    return PyModule_Create(&module);
}
