// How much of a pattern matches at each place in a text.
kernel void substring(global uchar *out, global const char *text, constant char *pattern, int length) {
    size_t at = get_global_id(0);
    int matched = 0;
    while (matched < length && text[at + matched] == pattern[matched]) matched++;
    out[at] = matched;
}
