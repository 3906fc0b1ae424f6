AC_PREREQ([2.69])
AC_INIT([perfq], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([daemon/base/pool.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB

m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([pkg-config is missing: install the package pkgconf])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install the package pkgconf])])

dnl PERFQ_NEED(VARIABLE, pkg-config modules, Debian package)
missing=
AC_DEFUN([PERFQ_NEED], [PKG_CHECK_MODULES([$1], [$2], [], [missing="$missing $3"])])
PERFQ_NEED([CJSON], [libcjson], [libcjson-dev])
PERFQ_NEED([EVENT], [libevent_core >= 2.1], [libevent-dev])
PERFQ_NEED([DW], [libdw libelf], [libdw-dev])
PERFQ_NEED([ZSTD], [libzstd], [libzstd-dev])
PERFQ_NEED([LZMA], [liblzma], [liblzma-dev])
PERFQ_NEED([ZLIB], [zlib], [zlib1g-dev])
PERFQ_NEED([DEFLATE], [libdeflate], [libdeflate-dev])
PERFQ_NEED([XXHASH], [libxxhash >= 0.8], [libxxhash-dev])
PERFQ_NEED([GIT2], [libgit2], [libgit2-dev])
PERFQ_NEED([CAPSTONE], [capstone], [libcapstone-dev])
PERFQ_NEED([PCRE2], [libpcre2-8], [libpcre2-dev])
PERFQ_NEED([MD], [libmd], [libmd-dev])
AC_CHECK_HEADER([libiberty/demangle.h], [], [missing="$missing libiberty-dev"])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers=LIST], [build with -fsanitize=LIST, and without jemalloc])],
  [], [enable_sanitizers=no])
AC_ARG_WITH([jemalloc], [AS_HELP_STRING([--without-jemalloc], [use the C library's allocator])],
  [], [with_jemalloc=yes])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])

PERFQ_CFLAGS="-std=gnu11 -pthread -Wall -Wextra -Wconversion"
AS_IF([test "$enable_werror" = yes], [PERFQ_CFLAGS="$PERFQ_CFLAGS -Werror"])
AS_IF([test "$enable_sanitizers" = yes], [enable_sanitizers=address,undefined])
AS_IF([test "$enable_sanitizers" != no], [
  with_jemalloc=no
  PERFQ_CFLAGS="$PERFQ_CFLAGS -fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"
])
AC_SUBST([PERFQ_CFLAGS])
AS_IF([test "$with_jemalloc" != no], [
  PERFQ_NEED([JEMALLOC], [jemalloc], [libjemalloc-dev])
  AC_DEFINE([HAVE_JEMALLOC], [1], [The daemon allocates with jemalloc.])
])

AS_IF([test -n "$missing"],
  [AC_MSG_ERROR([libraries are missing. On Debian or Ubuntu: apt-get install$missing])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no
  AC_MSG_WARN([make check needs the package libcmocka-dev])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
