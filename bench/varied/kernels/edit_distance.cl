#define LENGTH 32

// The distance from each word to one query, with a row of the table in private memory.
kernel void edit_distance(global int *out, global const uchar *words, global const uchar *query, int length) {
    global const uchar *word = words + get_global_id(0) * LENGTH;
    int row[LENGTH + 1];
    for (int j = 0; j <= length; j++) row[j] = j;
    for (int i = 0; i < LENGTH; i++) {
        int diagonal = row[0], letter = word[i];
        row[0] = i + 1;
        for (int j = 1; j <= length; j++) {
            int best = min(min(row[j], row[j - 1]) + 1, diagonal + (letter != query[j - 1]));
            diagonal = row[j];
            row[j] = best;
        }
    }
    out[get_global_id(0)] = row[length];
}
