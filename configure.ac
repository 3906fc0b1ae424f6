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

dnl PERFQ_LACK(what, Debian package, Fedora package)
lacking= debian_packages= fedora_packages=
AC_DEFUN([PERFQ_LACK], [lacking="$lacking
  $1"
  debian_packages="$debian_packages $2" fedora_packages="$fedora_packages $3"])
dnl PERFQ_NEED(VARIABLE, pkg-config modules, Debian package, Fedora package)
AC_DEFUN([PERFQ_NEED], [PKG_CHECK_MODULES([$1], [$2], [], [PERFQ_LACK([$2], [$3], [$4])])])
dnl 1.7.13 brought cJSON_ParseWithLengthOpts().
PERFQ_NEED([CJSON], [libcjson >= 1.7.13], [libcjson-dev], [cjson-devel])
PERFQ_NEED([EVENT], [libevent_core >= 2.1], [libevent-dev], [libevent-devel])
dnl 0.171 brought DWARF 5, and dwarf_get_units().
PERFQ_NEED([DW], [libdw >= 0.171 libelf], [libdw-dev], [elfutils-devel])
PERFQ_NEED([ZSTD], [libzstd], [libzstd-dev], [libzstd-devel])
PERFQ_NEED([LZMA], [liblzma], [liblzma-dev], [xz-devel])
PERFQ_NEED([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
PERFQ_NEED([DEFLATE], [libdeflate], [libdeflate-dev], [libdeflate-devel])
PERFQ_NEED([XXHASH], [libxxhash >= 0.8], [libxxhash-dev], [xxhash-devel])
dnl 1.3 brought GIT_OPT_SET_EXTENSIONS.
PERFQ_NEED([GIT2], [libgit2 >= 1.3], [libgit2-dev], [libgit2-devel])
PERFQ_NEED([CAPSTONE], [capstone >= 4], [libcapstone-dev], [capstone-devel])
PERFQ_NEED([PCRE2], [libpcre2-8], [libpcre2-dev], [pcre2-devel])
PERFQ_NEED([CURSES], [ncursesw], [libncurses-dev], [ncurses-devel])
PERFQ_NEED([MD], [libmd], [libmd-dev], [libmd-devel])

dnl Debian has the header in libiberty/, and Red Hat at the top. There is no pkg-config file.
have_libiberty=no
AC_CHECK_HEADERS([libiberty/demangle.h demangle.h],
  [AC_CHECK_LIB([iberty], [rust_demangle_callback], [have_libiberty=yes])
  break])
AS_IF([test "$have_libiberty" = no],
  [PERFQ_LACK([libiberty with demangle.h and rust_demangle_callback], [libiberty-dev], [binutils-devel])])
AC_CHECK_FUNC([close_range], [], [AC_MSG_ERROR([perfq needs Linux with glibc 2.34 or later])])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers=LIST], [build with -fsanitize=LIST, and without jemalloc])],
  [], [enable_sanitizers=no])
AC_ARG_WITH([jemalloc], [AS_HELP_STRING([--without-jemalloc], [use the C library's allocator])],
  [], [with_jemalloc=yes])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors, and check locks])])

dnl gcc fuses a multiplication and an addition on arm64, which rounds otherwise than x86-64 does.
PERFQ_CFLAGS="-std=gnu11 -pthread -ffp-contract=off -Wall -Wextra -Wconversion"
AS_IF([test "$enable_werror" = yes], [PERFQ_CFLAGS="$PERFQ_CFLAGS -Werror"])
AS_IF([test "$enable_sanitizers" = yes], [enable_sanitizers=address,undefined])
AS_IF([test "$enable_sanitizers" != no], [
  with_jemalloc=no
  PERFQ_CFLAGS="$PERFQ_CFLAGS -fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"
])
AC_SUBST([PERFQ_CFLAGS])
AS_IF([test "$enable_werror" = yes || test "$enable_sanitizers" != no], [checks=1], [checks=0])
AC_DEFINE_UNQUOTED([ENABLE_CHECKS], [$checks], [1 if the daemon checks its rules for locks.])
AS_IF([test "$with_jemalloc" != no], [
  PERFQ_NEED([JEMALLOC], [jemalloc], [libjemalloc-dev], [jemalloc-devel])
  AC_DEFINE([HAVE_JEMALLOC], [1], [The daemon allocates with jemalloc.])
])

AS_IF([test -n "$lacking"], [AC_MSG_ERROR([these libraries are missing or too old:$lacking
On Debian or Ubuntu: apt-get install$debian_packages
On Fedora: dnf install$fedora_packages])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no
  AC_MSG_WARN([make check needs the package libcmocka-dev])])
# cmocka 2 deprecates assert_in_range, and cmocka 1 lacks what replaces it.
CMOCKA_CFLAGS="$CMOCKA_CFLAGS -DCMOCKA_DISABLE_DEPRECATION_WARNINGS"
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
