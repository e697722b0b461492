"""Each LMS's export for a class of three. `{0}`, `{1}` and `{2}` are their cells in the PRE column, out of 10."""

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (501),PRE (502),Current Score,Final Score
,,,,,,Manual Posting,,
    Points Possible,,,,,5.00,10.00,(read only),(read only)
"One, Student",101,007001,student-01,Period 1,4.50,{0},90.00,30.00
"Twö, Student",102,007002,student-02,Period 1,EX,{1},,0.00
"Three, Student",103,007003,student-03,Period 2,3.00,{2},60.00,20.00
"Student, Test",999,,5f1c,Period 1,,,,0.00
"""
MOODLE = """\
\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum grade","Grade can be changed",\
"Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 101","Student One",student-01@example.edu,Submitted,{0},10.00,Yes,"Monday, 4 May 2026, 9:00 AM",-,
"Participant 102","Student Twö",student-02@example.edu,Submitted,{1},10.00,Yes,-,-,"Two
lines, ""quoted\"""
"Participant 103","Student Three",student-03@example.edu,"No submission",{2},10.00,Yes,-,-,
"""
MOODLE_GERMAN = """\
\ufeffID,"Vollständiger Name",E-Mail-Adresse,Status,Bewertung,Bestwertung,"Bewertung kann geändert werden",\
"Zuletzt geändert (Abgabe)","Zuletzt geändert (Bewertung)","Feedback als Kommentar"
Teilnehmer/in101,"Student One",student-01@example.edu,Abgegeben,{0},"10,00",Ja,-,-,
Teilnehmer/in102,"Student Twö",student-02@example.edu,Abgegeben,{1},"10,00",Ja,-,-,
Teilnehmer/in103,"Student Three",student-03@example.edu,"Keine Abgabe",{2},"10,00",Ja,-,-,
"""
MOODLE_GRADEBOOK = """\
"First name","Last name","ID number","Email address","Assignment: PRE (Real)","Assignment: PRE (Percentage)",\
"Course total (Real)","Last downloaded from this course"
Student,One,102,student-01@example.edu,{0},-,4.50,1777885200
Student,Twö,101,student-02@example.edu,{1},-,-,1777885200
Student,Three,,student-03@example.edu,{2},-,3.00,1777885200
"""
BLACKBOARD = """\
"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Total [Total Pts: up to 15 Score] |500"\t\
"Quiz 1 [Total Pts: 5 Score] |501"\t"PRE [Total Pts: 10 Score] |502"\r
"One"\t"Student"\t"student-01"\t"007001"\t"4.50"\t"4.50"\t"{0}"\r
"Twö"\t"Student"\t"student-02"\t"007002"\t""\t""\t"{1}"\r
"Three"\t"Student"\t"student-03"\t"007003"\t"3.00"\t"3.00"\t"{2}"\r
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Quiz 1 Points Grade <Numeric MaxPoints:5 Weight:50>,\
PRE Points Grade <Numeric MaxPoints:10 Weight:50>,End-of-Line Indicator\r
#102,#student-01,One,Student,4.5,{0},#\r
#101,#student-02,Twö,Student,,{1},#\r
#007003,#student-03,Three,Student,3,{2},#\r
"""
