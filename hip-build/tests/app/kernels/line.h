enum class Flip : unsigned char { No, Yes };

struct Line {
    Flip flip;
    long long slope;
    float offset;
};
