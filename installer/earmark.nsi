; The Windows installer, for one user. build.py gathers FILES and runs this.
; It removes only the three folders that it makes, so nothing of the user's is ever touched.

Target amd64-unicode
SetCompressor ${COMPRESSOR}
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Earmark"
!define UNINSTALLER "$INSTDIR\Uninstall Earmark.exe"
!define PYTHON '"$INSTDIR\runtime\python.exe"'

; Exit statuses, after NSIS's own 1 (cancelled) and 2 (a file could not be written).
!define OLD_WINDOWS 3
!define IN_USE 4
!define FOLDER_TAKEN 5
!define BROKEN 6
!define NO_MODELS 7

Name Earmark
OutFile "${OUT}"
InstallDir "$LOCALAPPDATA\Programs\Earmark"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation
BrandingText "Earmark ${VERSION}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName Earmark
VIAddVersionKey FileDescription "Earmark Setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "MIT licence"

!define MUI_ICON "${FILES}/runtime/earmark.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_PAGE_HEADER_TEXT "Install Earmark"
!define MUI_PAGE_HEADER_SUBTEXT "For you alone. Dictations and settings that you have stay as they are."
!define MUI_DIRECTORYPAGE_TEXT_TOP "Earmark downloads its speech models (4.9 GB) when it first opens, \
    unless their folders lie beside this installer. They need 7 GB of disk more.$\n$\nEarmark is free \
    software, and uses Qt, FFmpeg and other libraries under the LGPL. The licences are installed with it."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_TITLE "Earmark is installed"
!define MUI_FINISHPAGE_TEXT "It is in the Start menu. In a new terminal, its command is earmark."
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_TEXT "&Open Earmark"
!define MUI_FINISHPAGE_RUN_FUNCTION Open
!define MUI_FINISHPAGE_SHOWREADME "$INSTDIR\licences\README.txt"
!define MUI_FINISHPAGE_SHOWREADME_TEXT "&Read the licences"
!define MUI_FINISHPAGE_SHOWREADME_NOTCHECKED
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Your dictations, reports, settings and \
    speech models stay on this PC."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Fail status message
    MessageBox MB_OK|MB_ICONSTOP "${message}" /SD IDOK
    SetErrorLevel ${status}
    Quit
!macroend

; Windows lets nobody write to a loaded DLL. Earmark is never ended for the user, who may be typing.
!macro RequireClosed
    ${DoWhile} ${FileExists} "$INSTDIR\runtime\python311.dll"
        ClearErrors
        FileOpen $0 "$INSTDIR\runtime\python311.dll" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
            "Earmark is running. Close it, then press Retry." /SD IDCANCEL IDRETRY`
            SetErrorLevel ${IN_USE}
            Quit
        ${EndIf}
    ${Loop}
!macroend

!macro RemoveProgram
    SetDetailsPrint textonly
    RMDir /r "$INSTDIR\runtime"
    RMDir /r "$INSTDIR\licences"
    Delete "$INSTDIR\bin\earmark.exe"
    RMDir "$INSTDIR\bin"
!macroend

; Leaves the command's exit status in $0.
!macro Run command
    nsExec::ExecToLog `${command}`
    Pop $0
!macroend

!macro UserPath action
    !insertmacro Run '${PYTHON} "$INSTDIR\runtime\user_path.py" ${action} "$INSTDIR\bin"'
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

Function .onInit
    ${IfNot} ${AtLeastBuild} 17763
        !insertmacro Fail ${OLD_WINDOWS} "Earmark needs Windows 10, version 1809, or later."
    ${EndIf}
FunctionEnd

Function Open
    Exec '"$INSTDIR\runtime\pythonw.exe" -m main'
FunctionEnd

Section
    ${IfNot} ${FileExists} "${UNINSTALLER}"
        ${If} ${FileExists} "$INSTDIR\runtime"
        ${OrIf} ${FileExists} "$INSTDIR\licences"
        ${OrIf} ${FileExists} "$INSTDIR\bin"
            !insertmacro Fail ${FOLDER_TAKEN} "$INSTDIR holds another program's files. Choose an empty folder."
        ${EndIf}
    ${EndIf}
    !insertmacro RequireClosed

    ; First, so that an install that is cut short can be run again or removed.
    SetOutPath "$INSTDIR"
    WriteUninstaller "${UNINSTALLER}"
    WriteRegStr HKCU "${ENTRY}" DisplayName Earmark
    WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\runtime\earmark.ico"
    WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${ENTRY}" UninstallString '"${UNINSTALLER}"'
    WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"${UNINSTALLER}" /S'
    WriteRegDWORD HKCU "${ENTRY}" NoModify 1
    WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
    SectionGetSize 0 $0
    WriteRegDWORD HKCU "${ENTRY}" EstimatedSize $0

    !insertmacro RemoveProgram
    SetOutPath "$INSTDIR\runtime"
    File /r "${FILES}/runtime/*"
    SetOutPath "$INSTDIR\licences"
    File /r "${FILES}/licences/*"
    SetOutPath "$INSTDIR\bin"
    File "${FILES}/bin/earmark.exe"
    SetDetailsPrint both

    SetOutPath "$PROFILE"  ; The folder that Earmark starts in.
    DetailPrint "Checking that Earmark starts"  ; Which also compiles its modules.
    !insertmacro Run '${PYTHON} -c "import gui.application, gui.services, av, onnxruntime, numba"'
    ${If} $0 != 0
        SetDetailsView show
        !insertmacro Fail ${BROKEN} "Earmark was copied, but does not start on this PC. The details say why."
    ${EndIf}
    CreateShortcut "$SMPROGRAMS\Earmark.lnk" "$INSTDIR\runtime\pythonw.exe" "-m main" \
        "$INSTDIR\runtime\earmark.ico" 0 SW_SHOWNORMAL "" "Draft and correct medical dictations"
    !insertmacro UserPath add

    ${If} ${FileExists} "$EXEDIR\parakeet-ctc-0.6b\*.*"
        DetailPrint "Preparing the speech models, which takes a few minutes"
        !insertmacro Run '${PYTHON} -m main setup --from "$EXEDIR\."'
        ${If} $0 != 0
            SetDetailsView show
            MessageBox MB_OK|MB_ICONEXCLAMATION "Earmark is installed, but could not use the speech models \
                beside the installer. The details say why." /SD IDOK
            SetErrorLevel ${NO_MODELS}
        ${EndIf}
    ${EndIf}
SectionEnd

Section Uninstall
    ; A copy of the uninstaller takes its own folder for Earmark's.
    ReadRegStr $0 HKCU "${ENTRY}" InstallLocation
    ${IfNot} ${FileExists} "$INSTDIR\runtime\user_path.py"
    ${AndIf} $0 != $INSTDIR
        !insertmacro Fail ${FOLDER_TAKEN} "Earmark is not installed in $INSTDIR."
    ${EndIf}
    !insertmacro RequireClosed
    !insertmacro UserPath remove
    !insertmacro RemoveProgram
    Delete "${UNINSTALLER}"
    RMDir "$INSTDIR"
    ReadRegStr $0 HKCU "${ENTRY}" InstallLocation
    ${If} $0 == $INSTDIR  ; Else they are those of a later install elsewhere.
        Delete "$SMPROGRAMS\Earmark.lnk"
        DeleteRegKey HKCU "${ENTRY}"
    ${EndIf}
SectionEnd
