// Functions that gcc gives no linkage name in DWARF, in most of the shapes that they take.
#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "shared.h"

typedef struct {
	int x;
} point;

enum class colour {
	red,
	green
};

namespace
{
struct counter {
	uint64_t total;

	explicit counter(uint64_t start) : total(stir(start))
	{
	}

	uint64_t peek() const
	{
		return stir(total);
	}

	uint64_t peek()
	{
		return stir(++total);
	}

	bool operator<(const counter &other) const
	{
		return total < other.total;
	}
};
} // namespace

namespace outer
{
static uint64_t work(int x)
{
	return stir(uint64_t(x));
}

static uint64_t work(double x)
{
	return stir(uint64_t(x * 3));
}

static uint64_t work(const std::string &text, const char *const *more, point *at, std::ostream *,
		     int (*)(unsigned long), const int (&three)[3], uint64_t counter::*)
{
	return stir(text.size() + uint64_t(**more + at->x + three[1]));
}
} // namespace outer

template <class T, unsigned N, bool B, colour C, class... Rest> static T scaled(T x, Rest... rest)
{
	return T(stir(uint64_t(x)) * N + B + sizeof...(rest));
}

template <class F> KEEP uint64_t apply(F f, uint64_t x)
{
	for (int i = 0; i < 20000; i++)
		x = f(x);
	return x;
}

int main(int argc, char **argv)
{
	auto first = [](uint64_t x) { return stir(x) + 1; };
	auto second = [](uint64_t x) { return stir(x) + 2; };
	std::function<uint64_t(uint64_t)> third = [argc](uint64_t x) { return stir(x + argc); };
	std::vector<counter> counters;
	std::map<int, std::string> names{{argc, argv[0]}};
	point at{argc};
	int three[3] = {1, argc, 3};
	uint64_t x = outer::work(names[argc], argv, &at, nullptr, nullptr, three, nullptr);

	for (int round = 0; round < 400; round++) {
		counters.clear();
		for (int i = 0; i < 2000; i++)
			counters.emplace_back(x = outer::work(int(x)) + outer::work(double(i)));
		std::sort(counters.begin(), counters.end());
		std::stable_sort(counters.begin(), counters.end(),
				 [](const auto &a, const auto &b) { return a.peek() < b.peek(); });
		x = apply(first, x) + apply(second, counters[0].peek()) + third(x);
		x += scaled<long, 3, true, colour::green>(long(x), 'c', 1.0) +
		     scaled<short, 4, false, colour::red>(short(x));
	}
	return x == 0;
}
