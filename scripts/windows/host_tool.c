/* Lets a Windows program under Wine run one of Debian's MinGW tools, which are Linux programs.
 *
 * Built as `g++.exe` with -DTOOL='"x86_64-w64-mingw32-g++"', it stands where MinGW's own would be on Windows. Wine
 * cannot give a Linux program its pipes, so the tool's output goes through files. It comes out with Windows' line ends,
 * as the native tool's does. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static const char RUN_INTO_FILES[] = "cd \"$1\" && out=$2 err=$3 && shift 3 && exec \"$@\" </dev/null >\"$out\" 2>\"$err\"";

static char* to_utf8(const wchar_t* wide) {
    const int length = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char* text = malloc(length);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, length, NULL, NULL);
    return text;
}

static char* linux_path(const wchar_t* path) {
    char* (*convert)(const wchar_t*) = (void*)GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name");
    return convert(path);
}

static char* linux_argument(wchar_t* word) {
    if (word[0] && word[1] == L':') return linux_path(word);
    char* text = to_utf8(word);
    const int is_flag = text[0] == '-';
    for (char* next = text; *next && !is_flag; next++) {
        if (*next == '\\') *next = '/';
    }
    return text;
}

static void pass_on(const wchar_t* path, FILE* stream) {
    static char bytes[1 << 16];
    FILE* file = _wfopen(path, L"rb");
    for (size_t length; (length = fread(bytes, 1, sizeof bytes, file)) > 0;) fwrite(bytes, 1, length, stream);
    fclose(file);
    DeleteFileW(path);
}

int wmain(int count, wchar_t** words) {
    wchar_t here[MAX_PATH], folder[MAX_PATH], out[MAX_PATH], err[MAX_PATH];
    GetCurrentDirectoryW(MAX_PATH, here);
    GetTempPathW(MAX_PATH, folder);
    GetTempFileNameW(folder, L"out", 0, out);
    GetTempFileNameW(folder, L"err", 0, err);

    const char* leading[] = {"/bin/sh", "-c", RUN_INTO_FILES, "sh", linux_path(here), linux_path(out), linux_path(err), TOOL};
    const int leading_count = sizeof leading / sizeof *leading;
    char** arguments = calloc(leading_count + count, sizeof *arguments);
    memcpy(arguments, leading, sizeof leading);
    for (int index = 1; index < count; index++) arguments[leading_count + index - 1] = linux_argument(words[index]);

    LONG (WINAPI * spawn)(char**, int waits) = (void*)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    const LONG status = spawn(arguments, TRUE);
    pass_on(out, stdout);
    pass_on(err, stderr);
    return status;
}
