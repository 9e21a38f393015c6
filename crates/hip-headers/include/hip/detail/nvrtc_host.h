// Lets NVRTC parse host code. It has no host, so `-default-device` has it take that for device code, which it drops
// since no kernel calls it. Nor can it read the system's libraries, so their commonest names are declared here.
#pragma once

#if defined(HIP_RS_COMPLETE)
#include <hip/detail/rtc_std.h>
#if defined(HIP_RS_CUDA)
#include <hip/detail/cuda_host.h>
#endif

#undef __host__
#define __host__

#define EOF (-1)
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX INT_MAX
#define CLOCKS_PER_SEC 1000000

struct FILE;
typedef long long time_t;
struct timeval { long tv_sec, tv_usec; };
static constexpr FILE *stdin = nullptr, *stdout = nullptr, *stderr = nullptr;

FILE* fopen(...);
int fclose(...), fflush(...), fprintf(...), fputs(...), fscanf(...), puts(...), putchar(...), scanf(...), snprintf(...),
    sprintf(...), sscanf(...), atoi(...), rand(...), memcmp(...), strcmp(...), strncmp(...), feof(...),
    fgetc(...), getc(...), gettimeofday(...);
long atol(...), strtol(...);
double atof(...), strtod(...);
size_t fread(...), fwrite(...), strlen(...);
time_t time(...);
char *fgets(...), *getenv(...), *strcpy(...), *strncpy(...);
void *calloc(...), *realloc(...), abort(...), exit(...), perror(...), srand(...);

namespace std {

using ::abort; using ::atof; using ::atoi; using ::calloc; using ::exit; using ::fprintf; using ::free; using ::getenv;
using ::malloc; using ::memcmp; using ::puts; using ::rand; using ::srand; using ::strcmp; using ::strlen; using ::time;

struct ostream {
    template <class _Tp> ostream& operator<<(const _Tp&) const;
};
static constexpr ostream cout{}, cerr{};
static constexpr char endl = '\n';

struct nano; struct micro; struct milli;
namespace chrono {
template <class _Count, class = void> struct duration {
    duration();
    template <class _Other, class _Unit> duration(duration<_Other, _Unit>);
    _Count count() const;
};
typedef duration<long> seconds;
typedef duration<long, milli> milliseconds;
typedef duration<long, micro> microseconds;
typedef duration<long, nano> nanoseconds;
template <class _To, class _From> _To duration_cast(_From);
struct steady_clock {
    struct time_point { nanoseconds operator-(time_point) const; };
    static time_point now();
};
typedef steady_clock high_resolution_clock, system_clock;
} // namespace chrono

#define HIP_RS_TAKES_ANY template <class... _Args>
template <class _Tp> struct vector {
    typedef _Tp value_type, *iterator;
    HIP_RS_TAKES_ANY vector(const _Args&...);
    HIP_RS_TAKES_ANY void assign(const _Args&...);
    HIP_RS_TAKES_ANY void emplace_back(const _Args&...);
    HIP_RS_TAKES_ANY void resize(const _Args&...);
    void push_back(const _Tp&), reserve(size_t), clear();
    size_t size() const;
    bool empty() const, operator==(const vector&) const, operator!=(const vector&) const;
    _Tp &operator[](size_t) const, &at(size_t) const, &front() const, &back() const;
    _Tp *data() const, *begin() const, *end() const;
};

} // namespace std
#endif
