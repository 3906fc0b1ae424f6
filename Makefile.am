# One non-recursive build. Each folder lists its own files in its module.am.

AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(srcdir) -I$(srcdir)/daemon \
	$(CJSON_CFLAGS) $(EVENT_CFLAGS) $(DW_CFLAGS) $(ZSTD_CFLAGS) $(LZMA_CFLAGS) $(ZLIB_CFLAGS) \
	$(DEFLATE_CFLAGS) $(XXHASH_CFLAGS) $(GIT2_CFLAGS) $(CAPSTONE_CFLAGS) $(PCRE2_CFLAGS) \
	$(MD_CFLAGS) $(JEMALLOC_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = $(PERFQ_CFLAGS)

# libproto is what both programs share; libengine is the daemon below its server.
noinst_LIBRARIES = libproto.a libengine.a
libproto_a_SOURCES =
libengine_a_SOURCES =
ENGINE_LIBS = libengine.a libproto.a $(DW_LIBS) $(ZSTD_LIBS) $(LZMA_LIBS) $(ZLIB_LIBS) \
	$(DEFLATE_LIBS) $(GIT2_LIBS) $(CAPSTONE_LIBS) $(PCRE2_LIBS) $(MD_LIBS) $(CJSON_LIBS) \
	-liberty -lm
# Unit tests link this unless they say otherwise.
LDADD = $(ENGINE_LIBS) $(CMOCKA_LIBS)

bin_PROGRAMS =
check_PROGRAMS =
UNIT_TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE dev .clang-format .clang-tidy .eslintrc.json .flake8 .luacheckrc

include proto/module.am
include daemon/base/module.am
include daemon/store/module.am
include daemon/perfdata/module.am
include daemon/symbols/module.am
include daemon/import/module.am
include daemon/profile/module.am
include daemon/source/module.am
include daemon/query/module.am
include daemon/server/module.am
include client/module.am
include share/module.am
include tests/fuzz/module.am
include tests/module.am

# These are distributed whole.
WHOLE_FOLDERS = .ci docs examples scripts tests/bench tests/data tests/e2e tests/programs tests/soak

dist-hook:
	chmod -R u+w $(distdir)
	for folder in $(WHOLE_FOLDERS); do \
		test ! -d $(srcdir)/$$folder || \
		tar -C $(srcdir) -cf - --exclude=__pycache__ --exclude='.*_cache' $$folder | \
			tar -C $(distdir) -xf - || exit 1; \
	done

# The compiler's flags for clang-tidy, valid in any folder.
lint-flags: config.h $(BUILT_SOURCES)
	@printf '%s ' -std=gnu11 -I$(abs_builddir) -I$(abs_builddir)/daemon -I$(abs_srcdir) \
		-I$(abs_srcdir)/daemon $(DEFS) $(AM_CPPFLAGS) $(perfq_CPPFLAGS) $(perfqd_CPPFLAGS); echo
.PHONY: lint-flags
