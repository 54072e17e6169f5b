// Thrust's algorithms. Arguments: "host" or "device", a length and a seed.
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/for_each.h>
#include <thrust/functional.h>
#include <thrust/gather.h>
#include <thrust/generate.h>
#include <thrust/host_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/transform_scan.h>
#include <thrust/unique.h>

#include <vector>

using namespace thrust::placeholders;

struct Odd { __host__ __device__ bool operator()(int x) const { return x & 1; } };
struct Square { __host__ __device__ int operator()(int x) const { return x * x; } };
struct Seven { __host__ __device__ int operator()() const { return 7; } };
struct Later { __host__ __device__ int operator()(int a, int b) const { return b % 3 ? a : b; } };  // does not commute
struct AddTo {
    template <class Tuple> __host__ __device__ void operator()(Tuple t) const { thrust::get<1>(t) += thrust::get<0>(t); }
};

// A short range in full, and a long one as its length and a hash.
template <class It> void show(const char* name, It first, It last) {
    std::vector<int> items(last - first);
    thrust::copy(first, last, items.begin());
    printf("%s:", name);
    unsigned hash = 0;
    for (int item : items) {
        hash = hash * 31 + item;
        if (items.size() <= 24) printf(" %d", item);
    }
    if (items.size() > 24) printf(" %d items, %u", (int)items.size(), hash);
    printf("\n");
}
void show(const char* name, long value) { printf("%s: %ld\n", name, value); }

template <class Vector> void run(const std::vector<int>& input) {
    const int n = input.size();
    const Vector x = input;
    Vector y(n), z(n), order(n), both(2 * n);
    const auto begin = x.begin(), end = x.end();
    const thrust::counting_iterator<int> zero(0);

    show("reduce", thrust::reduce(begin, end, 5));
    show("transform_reduce", thrust::transform_reduce(begin, end, Square(), -1, thrust::maximum<int>()));
    show("inner_product", thrust::inner_product(begin, end, begin, 1));
    show("count", thrust::count(begin, end, 3));
    show("min_element", thrust::min_element(begin, end) - begin);
    show("max_element", thrust::max_element(begin, end) - begin);
    show("find", thrust::find(begin, end, 9) - begin);
    show("any_of", thrust::any_of(begin, end, Odd()));
    show("is_sorted", thrust::is_sorted(begin, end));

    show("transform", y.begin(), thrust::transform(begin, end, zero, y.begin(), 2 * _1 - _2));
    show("equal", thrust::equal(begin, end, y.begin()));
    thrust::for_each_n(thrust::make_zip_iterator(thrust::make_tuple(begin, y.begin())), n, AddTo());
    show("for_each", y.begin(), y.end());
    thrust::generate(y.begin(), y.end(), Seven());
    thrust::tabulate(y.begin(), y.begin() + n / 2, Square());
    thrust::replace(y.begin(), y.end(), 4, -4);
    thrust::reverse(y.begin(), y.end());
    show("made", y.begin(), y.end());

    show("inclusive_scan", y.begin(), thrust::inclusive_scan(begin, end, y.begin()));
    show("in order", y.begin(), thrust::inclusive_scan(begin, end, y.begin(), Later()));
    show("exclusive_scan", y.begin(), thrust::exclusive_scan(y.begin(), y.end(), y.begin(), 10));
    show("adjacent_difference", y.begin(), thrust::adjacent_difference(y.begin(), y.end(), y.begin()));

    show("copy_if", y.begin(), thrust::copy_if(begin, end, y.begin(), Odd()));
    y = x;
    show("remove_if", y.begin(), thrust::remove_if(y.begin(), y.end(), Odd()));
    y = x;
    show("unique", y.begin(), thrust::unique(y.begin(), y.end()));
    y = x;
    show("split", thrust::stable_partition(y.begin(), y.end(), Odd()) - y.begin());
    show("stable_partition", y.begin(), y.end());

    Vector sorted = x;
    thrust::sequence(order.begin(), order.end());
    thrust::stable_sort_by_key(sorted.begin(), sorted.end(), order.begin());
    show("sorted", sorted.begin(), sorted.end());
    show("order", order.begin(), order.end());
    y = x;
    thrust::sort(y.begin(), y.end(), thrust::greater<int>());
    show("descending", y.begin(), y.end());
    thrust::gather(order.begin(), order.end(), begin, y.begin());
    show("gather", y.begin(), y.end());
    thrust::scatter(sorted.begin(), sorted.end(), order.begin(), y.begin());
    show("scatter", y.begin(), y.end());
    auto picked = thrust::make_transform_iterator(thrust::make_permutation_iterator(begin, order.begin()), Square());
    show("picked", picked, picked + n);

    auto ends = thrust::reduce_by_key(sorted.begin(), sorted.end(), thrust::make_constant_iterator(1), y.begin(), z.begin());
    show("keys", y.begin(), ends.first);
    show("counts", z.begin(), ends.second);
    show("inclusive_scan_by_key", y.begin(), thrust::inclusive_scan_by_key(sorted.begin(), sorted.end(), order.begin(), y.begin()));
    show("exclusive_scan_by_key", y.begin(), thrust::exclusive_scan_by_key(sorted.begin(), sorted.end(), order.begin(), y.begin(), 2));
    show("lower_bound", y.begin(), thrust::lower_bound(sorted.begin(), sorted.end(), begin, end, y.begin()));
    show("upper_bound", thrust::upper_bound(sorted.begin(), sorted.end(), 4) - sorted.begin());
    thrust::sequence(z.begin(), z.end(), -3, 2);
    show("merge", both.begin(), thrust::merge(sorted.begin(), sorted.end(), z.begin(), z.end(), both.begin()));
    show("set_union", both.begin(), thrust::set_union(sorted.begin(), sorted.end(), z.begin(), z.end(), both.begin()));
    show("set_intersection", both.begin(), thrust::set_intersection(sorted.begin(), sorted.end(), z.begin(), z.end(), both.begin()));
    show("set_symmetric_difference", both.begin(),
         thrust::set_symmetric_difference(sorted.begin(), sorted.end(), z.begin(), z.end(), both.begin()));
    show("binary_search", y.begin(), thrust::binary_search(sorted.begin(), sorted.end(), z.begin(), z.end(), y.begin()));
    show("equal_range", thrust::equal_range(sorted.begin(), sorted.end(), 4).first - sorted.begin());

    show("transform_if", y.begin(), thrust::transform_if(begin, end, zero, begin, y.begin(), thrust::minus<int>(), Odd()));
    thrust::scatter_if(begin, end, order.begin(), y.begin(), z.begin());
    show("scatter_if", z.begin(), z.end());
    show("gather_if", y.begin(), thrust::gather_if(order.begin(), order.end(), begin, z.begin(), y.begin(), Odd()));
    show("replace_copy", y.begin(), thrust::replace_copy(begin, end, y.begin(), 1, 100));
    show("reverse_copy", y.begin(), thrust::reverse_copy(begin, end, y.begin()));
    show("transform_scan", y.begin(), thrust::transform_exclusive_scan(begin, end, y.begin(), Square(), 1, thrust::plus<int>()));
    ends = thrust::partition_copy(begin, end, y.begin(), z.begin(), Odd());
    show("partition_copy", z.begin(), ends.second);
    ends = thrust::unique_by_key(sorted.begin(), sorted.end(), order.begin());
    show("unique_by_key", order.begin(), ends.second);
    show("unique_count", thrust::unique_count(begin, end));
    show("minmax_element", thrust::minmax_element(begin, end).second - begin);
}

int main(int, char** arguments) {
    std::vector<int> input(atoi(arguments[2]));
    unsigned state = atoi(arguments[3]);
    for (int& item : input) item = ((state = state * 1664525 + 1013904223) >> 16) % 12 - 2;
    show("input", input.begin(), input.end());
    if (arguments[1][0] == 'h') run<thrust::host_vector<int>>(input);
    else run<thrust::device_vector<int>>(input);
}
