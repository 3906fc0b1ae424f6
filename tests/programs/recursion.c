/* Two functions that are long enough to have a frame at any level of optimisation. */
static long dive(long depth)
{
	return depth ? dive(depth - 1) * 3 + depth : 1;
}

int main(int argc, char **argv)
{
	return dive(argc) == argv[0][0];
}
