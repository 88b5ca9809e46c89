/* Levenshtein's distance between two texts of one length. Its alignment keeps it in the same place in every build. */
__attribute__((aligned(4096))) int distance(const char *one, const char *other, int length, int *row, long *cells) {
    for (int j = 0; j <= length; j++) row[j] = j;
    for (int i = 1; i <= length; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (one[i - 1] != other[j - 1]);
            int skipped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < skipped ? replaced : skipped;
        }
        *cells += length;
    }
    return row[length];
}
