// Prints the CPU seconds that simdjson's On Demand parser takes to sum the durations in Jaeger
// files. It is timed at its best: the files are in memory, and its buffers have been used before.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <simdjson.h>

int main(int count, char **paths)
{
    simdjson::ondemand::parser parser;
    double seconds = 0;
    uint64_t sum = 0;
    for (int i = 1; i < count; i++) {
        simdjson::padded_string text = simdjson::padded_string::load(paths[i]);
        double least = 1e9;
        for (int run = 0; run < 7; run++) {
            std::clock_t began = std::clock();
            simdjson::ondemand::document document = parser.iterate(text);
            for (auto trace : document["data"])
                for (auto span : trace["spans"])
                    sum += uint64_t(span["duration"]);
            least = std::min(least, double(std::clock() - began) / CLOCKS_PER_SEC);
        }
        seconds += least;
    }
    std::printf("%f\n", seconds);
    return !sum;
}
