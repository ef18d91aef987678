double normal_cdf(double x) {
    double k = 1.0 / (1.0 + 0.2316419 * fabs(x));
    double tail = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
    tail *= 0.3989422804014327 * exp(-0.5 * x * x);
    return x > 0.0 ? 1.0 - tail : tail;
}

// Black-Scholes prices, in double precision.
kernel void options(global double *out, global const double *price, global const double *strike,
                    global const double *years, double rate, double volatility) {
    size_t i = get_global_id(0);
    double spread = volatility * sqrt(years[i]);
    double d = (log(price[i] / strike[i]) + rate * years[i]) / spread + 0.5 * spread;
    out[i] = price[i] * normal_cdf(d) - strike[i] * exp(-rate * years[i]) * normal_cdf(d - spread);
}
