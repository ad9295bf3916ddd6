// What kernels use of C++'s standard library. Any other `std::name` is looked up as plain `name`.

namespace std {
template <class T> void swap(T& a, T& b) { T first = a; a = b; b = first; }
template <class T> constexpr T clamp(T x, T low, T high) { return __ws_clamp(x, low, high); }
template <class T> T move(const T& x) { return x; }
template <class T> T& forward(T& x) { return x; }
template <class T> T declval() { return T(); }
template <class To, class From> To bit_cast(From from) { return *(To*)&from; }

template <class A, class B> struct pair {
    A first;
    B second;
    pair() : first(), second() {}
    pair(A first, B second) : first(first), second(second) {}
};
template <class A, class B> pair<A, B> make_pair(A first, B second) { return pair<A, B>(first, second); }

template <class T, size_t N> struct array {
    T elements[N];
    T& operator[](size_t index) { return elements[index]; }
    const T& operator[](size_t index) const { return elements[index]; }
    static constexpr size_t size() { return N; }
    T* data() { return elements; }
    void fill(T value) { for (size_t i = 0; i < N; i++) elements[i] = value; }
};

template <class T> struct span {
    T* first;
    size_t length;
    span(T* first = NULL, size_t length = 0) : first(first), length(length) {}
    T& operator[](size_t index) const { return first[index]; }
    size_t size() const { return length; }
    bool empty() const { return length == 0; }
    T* data() const { return first; }
    span subspan(size_t offset, size_t count) const { return span(first + offset, count); }
};

template <class T> int __ws_count(const span<T>& part) { return part.length; }

// Types

template <class T, T VALUE> struct integral_constant {
    typedef T value_type;
    static constexpr T value = VALUE;
    constexpr operator T() const { return VALUE; }
};
template <bool VALUE> using bool_constant = integral_constant<bool, VALUE>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <bool TEST, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <bool TEST, class T = void> using enable_if_t = typename enable_if<TEST, T>::type;
template <bool TEST, class Yes, class No> struct conditional { typedef No type; };
template <class Yes, class No> struct conditional<true, Yes, No> { typedef Yes type; };
template <bool TEST, class Yes, class No> using conditional_t = typename conditional<TEST, Yes, No>::type;

// A template's argument is never a reference here.
#define TRANSFORMATION(name, result) \
    template <class T> struct name { typedef result type; }; \
    template <class T> using name##_t = typename name<T>::type;
TRANSFORMATION(remove_reference, T)
TRANSFORMATION(remove_const, T) template <class T> struct remove_const<const T> { typedef T type; };
TRANSFORMATION(remove_volatile, T) template <class T> struct remove_volatile<volatile T> { typedef T type; };
TRANSFORMATION(remove_pointer, T) template <class T> struct remove_pointer<T*> { typedef T type; };
TRANSFORMATION(remove_cv, remove_const_t<remove_volatile_t<T>>)
TRANSFORMATION(remove_cvref, remove_cv_t<T>)
TRANSFORMATION(decay, remove_cv_t<T>)
TRANSFORMATION(make_signed, T)
TRANSFORMATION(make_unsigned, T)
template <class A, class B> struct common_type { typedef decltype(true ? A() : B()) type; };
template <class A, class B> using common_type_t = typename common_type<A, B>::type;

template <class A, class B> struct is_same : false_type {};
template <class A> struct is_same<A, A> : true_type {};
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;

template <class T> struct __ws_kind {
    static constexpr bool is_integer = false, is_float = false, is_signed = false, is_pointer = false;
};
template <class T> struct __ws_kind<T*> : __ws_kind<void> { static constexpr bool is_pointer = true; };
#define NUMBER(T, IS_FLOAT) \
    template <> struct __ws_kind<T> { \
        static constexpr bool is_integer = !IS_FLOAT, is_float = IS_FLOAT, is_signed = (T)-1 < 0, is_pointer = false; \
    };
#define INTEGERS(T) \
    NUMBER(signed T, false) NUMBER(unsigned T, false) \
    template <> struct make_signed<unsigned T> { typedef signed T type; }; \
    template <> struct make_unsigned<signed T> { typedef unsigned T type; };
NUMBER(bool, false) NUMBER(char, false) NUMBER(float, true) NUMBER(double, true)
INTEGERS(char) INTEGERS(short) INTEGERS(int) INTEGERS(long) INTEGERS(long long)
template <> struct make_unsigned<char> { typedef unsigned char type; };

#define KIND(property) __ws_kind<remove_cv_t<T>>::property
#define PROPERTY(name, test) \
    template <class T> struct name : bool_constant<(test)> {}; \
    template <class T> constexpr bool name##_v = name<T>::value;
PROPERTY(is_integral, KIND(is_integer))
PROPERTY(is_floating_point, KIND(is_float))
PROPERTY(is_arithmetic, KIND(is_integer) || KIND(is_float))
PROPERTY(is_signed, KIND(is_signed))
PROPERTY(is_unsigned, KIND(is_integer) && !KIND(is_signed))
PROPERTY(is_pointer, KIND(is_pointer))
PROPERTY(is_void, (is_same<remove_cv_t<T>, void>::value))
PROPERTY(is_const, (!is_same<remove_const_t<T>, T>::value))

template <class T> struct numeric_limits {
    static constexpr bool is_integer = true, is_signed = T(-1) < 0, has_infinity = false;
    static constexpr int digits = 8 * sizeof(T) - is_signed;
    static constexpr T min() { return is_signed ? -max() - 1 : 0; }
    static constexpr T lowest() { return min(); }
    static constexpr T max() { return ~0UL >> (64 - digits); }
};
#define LIMITS(T, smallest, largest, DIGITS) \
    template <> struct numeric_limits<T> { \
        static constexpr bool is_integer = false, is_signed = true, has_infinity = true; \
        static constexpr int digits = DIGITS; \
        static constexpr T min() { return smallest; } \
        static constexpr T lowest() { return -largest; } \
        static constexpr T max() { return largest; } \
        static constexpr T epsilon() { return 2.0 / (1UL << DIGITS); } \
        static constexpr T infinity() { return INFINITY; } \
        static constexpr T quiet_NaN() { return NAN; } \
    };
LIMITS(float, FLT_MIN, FLT_MAX, 24) LIMITS(double, DBL_MIN, DBL_MAX, 53)
LIMITS(__half, 0x1p-14, 65504, 11) LIMITS(__nv_bfloat16, FLT_MIN, 0x1.fep127, 8)
}
